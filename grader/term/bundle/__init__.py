"""What a grader elsewhere is given: an assignment's frozen data, and the product to run it with."""

from grader.term.bundle.frozen import bundle_bytes, open_bundle

__all__ = ["bundle_bytes", "open_bundle"]
