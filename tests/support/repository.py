"""A real git repository for a test, in the current folder or another."""

import subprocess

_SETTINGS = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"]


def git(*arguments, folder="."):
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", *settings, *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder="."):
    """Commit all that the folder holds, making it a repository if it is none."""
    git("init", folder=folder)
    git("add", "--all", folder=folder)
    git("commit", "--allow-empty", "--message", "A step", folder=folder)
