"""Tickets stand in for binaries without adding a race that the library does not have."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import pyopencl as cl

from blasgate.backends.opencl.binaries import _Tickets


class SlowProgram:
    def __init__(self):
        self.asking, self.most_asking = 0, 0

    @property
    def binaries(self):
        self.asking += 1
        time.sleep(0.05)
        self.most_asking = max(self.most_asking, self.asking)
        self.asking -= 1
        return [b"binary"]


def test_threads_that_hand_back_one_ticket_take_turns(monkeypatch):
    program, tickets = SlowProgram(), _Tickets()
    monkeypatch.setattr(cl.Program, "from_int_ptr", lambda address: program)
    ticket = tickets._issue(1)
    size, start = ctypes.c_size_t(len(ticket)), ctypes.c_char_p(ticket)
    arguments = 0, 1, 0, ctypes.addressof(size), ctypes.addressof(start), 0, 0

    def driver(context, count, devices, sizes, binaries, *statuses):
        return ctypes.c_char_p.from_address(binaries).value

    with ThreadPoolExecutor(3) as pool:
        got = list(pool.map(tickets.program_from_binary, [driver] * 3, [arguments] * 3))
    assert got == [b"binary"] * 3 and program.most_asking == 1
