"""All that depends on the kind of target: one module for each, behind one protocol."""
