"""Do what a person does on Codex's screen, through the server that the screen itself uses.

    app_server.py JOB CODEX [ARGUMENT...]

JOB is JSON: `thread` has the options of the chat, and `steps` the actions, each with its argument.
"""

import json
import os
import subprocess
import sys
import time
from itertools import count


class Chat:
    def __init__(self, server, options):
        self._server, self._ids, self._notices = server, count(1), []
        client = {"name": "test", "version": "1"}
        self._ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self._options, self.chats = options, []
        self.open_chat()

    def _ask(self, method, **params):
        number = next(self._ids)
        request = {"id": number, "method": method, "params": params}
        print(json.dumps(request), file=self._server.stdin, flush=True)
        for message in map(json.loads, self._server.stdout):
            if "method" in message:
                self._take_notice(message)
            elif message["id"] == number:
                assert "result" in message, message
                return message["result"]
        raise EOFError

    def open_chat(self):
        self.id = self._ask("thread/start", cwd=os.getcwd(), **self._options)["thread"]["id"]
        self.chats.append(self.id)

    def go_to_chat(self, number):
        self.id = self.chats[number]

    def _take_notice(self, message):
        self._notices.append(message.get("method"))
        if message.get("method") == "hook/completed":  # The screen shows what a hook said.
            print(json.dumps(message["params"]["run"]["entries"]), file=sys.stderr)

    def say(self, text):
        self._turn = self._ask(
            "turn/start", threadId=self.id, input=[{"type": "text", "text": text}]
        )

    def escape(self):
        self._ask("turn/interrupt", threadId=self.id, turnId=self._turn["turn"]["id"])

    def run_own_command(self, command):
        self._ask("thread/shellCommand", threadId=self.id, command=command)

    def touch(self, path):
        open(path, "w").close()

    def wait_for_file(self, path):
        while not os.path.exists(path):
            time.sleep(0.05)

    def wait_for_notice(self, method):
        while method not in self._notices:
            self._take_notice(json.loads(self._server.stdout.readline()))
        del self._notices[: self._notices.index(method) + 1]


def main():
    job = json.loads(sys.argv[1])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*sys.argv[2:], "app-server"], **pipes) as server:
        chat = Chat(server, job["thread"])
        for action, *arguments in job["steps"]:
            getattr(chat, action)(*arguments)
        server.communicate()
    print(json.dumps({"thread_id": chat.id}))


if __name__ == "__main__":
    main()
