"""The code that shares a process with a student's notebook.

There it is loaded under the name ``_fitgrade``, so it imports nothing of ours from outside this
folder, and only by relative imports. Nothing that it reports is trusted.
"""
