"""Taking a withdrawn release out of the files that were packed while it was out."""

from fitgrade.lms.outbox import LeftOut, outbox
from fitgrade.lms.site import write_site
from grader.course import Assignment


def withdraw_packed(assignment: Assignment) -> list[str]:
    """Delete or rewrite them, and return what the instructor must know, or still do."""
    notes = []
    root, home = assignment.course.root, outbox(assignment)
    for path in sorted(home.glob("*-feedback.zip")):
        path.unlink()
        notes.append(f"Deleted {path.relative_to(root)}. `fitgrade handout` packs it anew.")
    for path in sorted(home.glob("*-grades.*")) if assignment.settings.exam else ():
        path.unlink()
        notes.append(f"Deleted {path.relative_to(root)}. `fitgrade export` writes it anew.")
    if (home / "site").is_dir():
        site = write_site(assignment, LeftOut())
        notes.append(
            f"Rewrote {site.folder.relative_to(root)}. Your web server shows the old pages until "
            "you copy that folder to it again, deleting what it no longer holds."
        )
        if site.new_links:
            notes.append(f"New links, still to be sent: {', '.join(site.new_links)}.")
    beyond = "What was sent or uploaded, to an LMS, Gradescope or CI, stays until you replace it."
    return [*notes, beyond]
