"""Read a file, type its columns, and encode them as numbers.

A file becomes rows in ``formats``, which ``layout`` splits into a header and data. A file
(``file``) and a frame (``frames``) then meet in a ``raw.RawTable``, so both are typed by the same
rules: ``inference`` learns a ``Schema`` from training rows, ``parsing`` reads new rows by it, and
``encoding`` turns either into the learners' matrix.
"""
