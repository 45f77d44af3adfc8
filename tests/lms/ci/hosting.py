"""Local stand-ins for a git host, and for a runner that carries out a workflow's shell steps."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.lms.gradescope.container import borrowing_python, private_environment


def git(folder, *arguments, at=None):
    dates = {"GIT_COMMITTER_DATE": at, "GIT_AUTHOR_DATE": at} if at else {}
    identity = ["-c", "user.name=Invented", "-c", "user.email=s@example.invalid"]
    return subprocess.run(
        ["git", *identity, *map(str, arguments)],
        cwd=folder,
        env=os.environ | dates | {"GIT_CONFIG_GLOBAL": os.devnull},
        check=True,
        capture_output=True,
        encoding="utf-8",
    ).stdout


def commit(folder, files, at=None):
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "$(touch pwned) ::error::", at=at)


def push(repository, files, at):
    """As a student would."""
    clone = repository.with_suffix(".clone")
    if not clone.exists():
        git(repository.parent, "clone", repository, clone)
    commit(clone, files, at)
    git(clone, "push", "origin", "HEAD")


@dataclass
class Runner:
    """Each job gets a new clone. Jobs share one Python, so fitgrade is installed once."""

    folder: Path
    artifacts: dict = field(default_factory=dict)
    installed: set = field(default_factory=set)
    jobs: int = 0

    def __post_init__(self):
        borrowing_python(self.folder / "python")

    def _start(self, repository, **variables):
        self.jobs += 1
        work = self.folder / f"job {self.jobs}"
        git(self.folder, "clone", repository, work)
        search = f"{self.folder / 'python/bin'}{os.pathsep}{os.defpath}"
        return work, private_environment(self.folder, PATH=search, PIP_NO_INDEX="1", **variables)

    def _shell(self, script, work, environment):
        if script.endswith("install.sh"):
            assert (work / script.split()[-1]).is_file()
            if script in self.installed:
                return 0, ""
            self.installed.add(script)
        finished = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=work,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        return finished.returncode, finished.stdout

    def github(self, repository, file, job, contexts):
        """The status, the log, and the job's folder."""
        work, environment = self._start(repository)
        environment["GITHUB_STEP_SUMMARY"] = str(work / "summary.md")
        workflow = yaml.safe_load((work / ".github/workflows" / file).read_bytes())
        status, log = 0, ""
        for step in workflow["jobs"][job]["steps"]:
            action, given = step.get("uses", ""), step.get("with", {})
            if status and step.get("if") != "always()":
                continue
            if "run" in step:
                own = {
                    name: re.sub(r"\$\{\{ (\S+) }}", lambda found: contexts[found[1]], value)
                    for name, value in step.get("env", {}).items()
                }
                status, output = self._shell(step["run"], work, environment | own)
                log += output
            elif "upload-artifact" in action:
                self.artifacts[given["name"]] = work / given["path"]
            elif "download-artifact" in action and self.artifacts[given["pattern"]].exists():
                shutil.copytree(self.artifacts[given["pattern"]], work / given["path"])
        return status, log, work

    def gitlab(self, repository, job, variables):
        work, environment = self._start(repository, **variables)
        pipeline = yaml.safe_load((work / ".gitlab-ci.yml").read_bytes())
        described = pipeline.get("default", {}) | pipeline[job]
        for need in described.get("needs", ()):
            for path in filter(Path.exists, self.artifacts[need]):
                shutil.copytree(path, work / path.name)
        first, *rest = [*described.get("before_script", ()), *described["script"]]
        status, log = self._shell(first, work, environment)
        assert status == 0, log
        status, log = self._shell("\n".join(rest), work, environment)
        paths = described.get("artifacts", {}).get("paths", ())
        self.artifacts[job] = [work / path for path in paths]
        return status, log, work
