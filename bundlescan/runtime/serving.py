"""The program that a `Worker` runs: pickled questions on standard input, answers on standard output."""

import gc
import os
import pickle
import sys
from typing import NoReturn

from bundlescan.errors import BundlescanError
from bundlescan.runtime.memory import bound_memory


def serve() -> NoReturn:
    questions, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    gc.disable()  # A worker that holds much is replaced, which is far cheaper than collecting its garbage.
    bound_memory()
    answer = pickle.load(questions)()
    blocks = sys.getallocatedblocks()
    while True:
        try:
            reply = answer(pickle.load(questions))
        except EOFError:
            os._exit(0)  # The main process is gone, and nobody waits for memory to be freed object by object.
        except BundlescanError as error:
            reply = error
        pickle.dump((reply, sys.getallocatedblocks() - blocks), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    serve()
