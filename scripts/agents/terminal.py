"""An interactive client in a tmux server of its own."""

import shlex
import time
from collections.abc import Callable

from clone import Clone


def wait(what: str, condition: Callable[[], object], seconds: float = 45) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)


class Terminal:
    def __init__(self, clone: Clone, command: list[str]) -> None:
        self.clone = clone
        # The shell outlives a client that crashes, so its last words stay on the screen.
        self.tmux("new-session", "-d", "-x", "150", "-y", "100", f"{shlex.join(command)}; sleep 600")

    def tmux(self, *arguments: str) -> str:
        # A socket's path must be short, so it is relative.
        return self.clone.run("tmux", "-u", "-f", "/dev/null", "-S", "../tmux", *arguments)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text: str) -> None:
        wait(f"{text!r} on the screen", lambda: text in self.screen())

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        # An Enter that follows at once is taken for part of a paste.
        time.sleep(0.4)
        self.tmux("send-keys", "Enter")

    def close(self) -> None:
        (self.clone.work / "screen.txt").write_text(self.tmux("capture-pane", "-p", "-S", "-"))
        self.tmux("kill-server")
