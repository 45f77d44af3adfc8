"""Every command, in the order of use: the module that defines it, and its line in the help.

The help is printed from here alone, and a command imports only its own module.
"""

SECTIONS = {
    "Start": {
        "demo": ("demo", "Watch an invented class get notebooks and be graded."),
        "init": ("init", "Start a course in a new folder."),
        "roster": ("roster", "Add students from a class list or an LMS's export."),
        "doctor": ("doctor", "Check that submissions can be run safely here."),
    },
    "Choose or write exercises": {
        "exercises": ("exercises", "List the shipped exercises and your own."),
        "lessons": ("lessons", "Write the shipped lessons as notebooks."),
        "new": ("new", "Start an exercise of your own."),
        "import": ("importing", "Bring in nbgrader or otter assignments."),
        "preview": ("preview", "See one variant, with its answers and mistakes."),
        "vet": ("vet", "Prove exercises fair."),
    },
    "Hand out": {
        "generate": ("generate", "Write each student's own notebook."),
        "editions": ("editions", "See who has which edition of an assignment."),
        "handout": ("handout", "Pack notebooks or feedback for an LMS or a static site."),
    },
    "Grade": {
        "grade": ("grade", "Grade submissions and write the feedback."),
        "assign": ("grade", "Say whose a submission is."),
        "settle": ("held", "See why grades are held, or let their marks stand."),
        "environments": ("held", "Run held work with other versions, or more packages."),
        "report": ("report", "See what the class got wrong."),
        "copies": ("copies", "See the evidence of copying."),
        "mark": ("mark", "Give points or a comment by hand."),
        "sheets": ("mark", "Write spreadsheets of answers for TAs to mark."),
        "import-marks": ("mark", "Enter the marks from those sheets."),
        "export": ("export", "Write out the grades, or fill in an LMS's file."),
        "release": ("release", "Show students the solutions, or an exam's marks."),
    },
    "Appeals and exceptions": {
        "show": ("office_hours", "Explain one student's marks."),
        "regrade": ("regrade", "Mark again after a solution or a setting has changed."),
        "correct": ("office_hours", "Grade a notebook in which you have mended a slip."),
        "extend": ("deadlines", "Give a student more time."),
        "excuse": ("deadlines", "Leave an assignment out of a student's total."),
        "handed-in": ("deadlines", "Say when an attempt was handed in."),
        "choose": ("deadlines", "Say which of a student's attempts counts."),
        "set-aside": ("deadlines", "Keep an attempt, but neither grade it nor count it."),
        "redraw": ("deadlines", "Give a student new data, or a make-up exam."),
        "history": ("mark", "List who changed which grade, when and why."),
    },
    "The term": {
        "totals": ("course_files", "Add up each student's assignments."),
        "rename": ("roster", "Give a student another id, with their data and grades."),
        "confirm": ("roster", "Say that a roster row that was doubted is right."),
        "backup": ("course_files", "Write the whole course to one zip."),
        "restore": ("course_files", "Unpack a backup."),
        "new-term": ("course_files", "Start next term's course from this one."),
    },
    "The web app and other systems": {
        "serve": ("serve", "Run the students' portal and the marking desk."),
        "links": ("links", "Make private sign-in links for it."),
        "lti": ("lti", "Connect it to an LMS by LTI 1.3."),
        "canvas": ("canvas", "Hand out, collect and send grades by Canvas's API."),
        "gradescope": ("gradescope", "Build an autograder for Gradescope."),
        "gradescope-import": ("gradescope", "Take in Gradescope's export of submissions."),
        "ci": ("bundle", "Teach with GitHub or GitLab."),
        "bundle": ("bundle", "Pack an assignment for CI to grade from."),
    },
    "Without a course": {
        "practice": ("practice", "Write a practice notebook with fresh data."),
        "check": ("practice", "Mark a practice notebook."),
        "run": ("run", "Execute any notebook as the grader would."),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
