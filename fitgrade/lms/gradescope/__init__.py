"""Gradescope: `package` builds the zip, `autograder` runs in it, `importing` reads exports."""
