"""Read a file, type its columns, and encode them as numbers.

The stages are ``files`` (bytes to a grid), ``cells`` (a grid to typed cells) and ``columns`` (cells
to a matrix). A file and a frame meet in a ``cells.raw.RawTable``, so both are typed by the same
rules. The modules beside this one join the stages for a caller, or serve all three.
"""
