"""Each student's own notebook, as a comment on their submission."""

from fitgrade.lms import student_files
from fitgrade.lms.canvas.api import RemoteAssignment
from fitgrade.lms.canvas.notes import NOTEBOOK, Tag, comment_form, last_tag
from fitgrade.lms.canvas.run import Run, by_student
from generator.errors import UserError
from generator.language import translate
from grader.course import Assignment


def hand_out(assignment: Assignment, remote: RemoteAssignment, run: Run) -> None:
    if remote.facts.post_manually:
        raise UserError(
            f"{remote.facts.name!r} posts grades manually, so Canvas would hide the comments that "
            "carry the notebooks. Set its Grade Posting Policy to Automatically, or use "
            f"`fitgrade handout {assignment.name} --to site`."
        )
    submissions = remote.submissions()
    listed, users = by_student(assignment, submissions, run), {s.user_id for s in submissions}
    for given in student_files.notebooks(assignment, run.left_out):
        student = given.standing.student
        if (submission := listed.get(student.key)) is None:
            continue
        tag = Tag.of(NOTEBOOK, "", given.files)
        if last_tag(submission, users, notebook=True) == tag:
            run.unchanged += 1
            continue
        text = translate(
            "Your own notebook is attached. If you have an earlier one, use this one instead.",
            assignment.course.language(student),
        )
        with run.attending(student):
            if not run.dry:
                form = comment_form(remote, submission, text, given.files, tag)
                remote.update(submission.user_id, form)
            run.done.append(student.id)
