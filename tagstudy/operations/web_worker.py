"""The web server's worker: one request at a time while they are quick, and threads for those that are not."""

import socket
from contextlib import suppress
from functools import partial

from gunicorn.workers.gthread import TConn, ThreadWorker

HEAD_START_SECONDS = 0.02


class Worker(ThreadWorker):
    """Gunicorn's own accepts all that it can. In a rush one process then hoards the queue, and its threads fight
    over the interpreter while one of them holds the database's write lock. Here the queue stays in the kernel.
    """

    def enqueue_req(self, conn: TConn) -> None:
        with suppress(OSError):
            conn.data_ready = bool(conn.sock.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
            if not conn.data_ready and not (conn.parser and conn.parser.unreader.buf.getvalue()):
                # The client has hung up, which needs no thread.
                self.nr_conns -= 1
                conn.close()
                return
        request = self.tpool.submit(self.handle, conn)
        request.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))
        with suppress(TimeoutError):
            request.exception(HEAD_START_SECONDS)
