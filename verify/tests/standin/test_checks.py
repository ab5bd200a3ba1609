"""Each check of the stand-in fires on a program with one mistake, and not without that mistake."""
import unittest

from pretend import FAULT, StandinTest

OF_DEVICE_1 = "of device 1 while device 0 is current"
NO_PEER = "on device 0 touched memory of device 1 without peer access"
GONE = "a kernel touched memory that is freed or unmapped"


class Checks(StandinTest):
    def run_form(self, mistake, form, **options):
        return self.pretend(mistake, form, program="mistakes", uses="01", **options)

    def check(self, code=FAULT, ranks=0, **messages):
        for mistake, message in messages.items():
            with self.subTest(mistake):
                self.run_form(mistake, "right", ranks=ranks)
                done = self.run_form(mistake, "wrong", ranks=ranks, code=code)
                self.assertIn(message, done.stderr)

    def test_a_call_on_the_wrong_device(self):
        self.check(stream=f"cudaStreamSynchronize was given a stream {OF_DEVICE_1}",
                   event=f"cudaEventRecord was given an event {OF_DEVICE_1}",
                   pool=f"cudaMallocFromPoolAsync was given a pool {OF_DEVICE_1}",
                   launch=f"a kernel was given a stream {OF_DEVICE_1}",
                   release=f"cudaFree was given memory {OF_DEVICE_1}",
                   graph="cudaGraphLaunch was given a graph of device 0 while device 1 is current",
                   default_stream="a kernel was given the default stream")

    def test_another_devices_memory_without_peer_access(self):
        self.check(kernel_without_peer=f"a kernel {NO_PEER}",
                   copy_without_peer=f"cudaMemcpyAsync {NO_PEER}",
                   pool_of_peer=f"cudaMemcpyAsync {NO_PEER}")

    def test_a_context_on_a_device_that_the_rank_does_not_use(self):
        self.check(context="a context was opened on device 2")

    def test_memory_on_the_wrong_side(self):
        self.check(host_reads="the host touched memory of device 0",
                   kernel_on_pageable="a kernel was given pageable host memory")

    def test_device_memory_is_only_for_an_mpi_that_is_aware(self):
        self.check(ranks=2, mpi_sends="MPI_Isend was given memory of device 0")
        self.run_form("mpi_sends", "wrong", ranks=2, mpi="aware")

    def test_the_bounds_and_the_lifetime_of_memory(self):
        self.check(use_after_free=GONE, overrun="cudaMemsetAsync runs past the end",
                   leak="bytes of device memory were never freed",
                   double_free="cudaFree was given memory that is freed already")

    def test_the_lifetime_of_streams_and_events(self):
        self.check(destroyed_stream="a kernel was given a stream that is destroyed",
                   destroyed_event="cudaEventRecord was given an event that is destroyed")

    def test_ipc_that_outlives_its_memory(self):
        self.check(ranks=2, stale_handle="an IPC handle was opened after its memory was freed",
                   stale_mapping="freed while another process still has an IPC mapping",
                   unmap_too_soon=GONE)

    def test_ipc_between_nodes(self):
        done = self.run_form("stale_handle", "right", ranks=2, node="0,1", code=FAULT)
        self.assertIn("an IPC handle of node 0 was opened on node 1", done.stderr)

    def test_a_wait_that_is_missing_or_not_allowed(self):
        self.check(code=1, missing_wait="failed: first_byte",
                   wait_in_capture="failed: cudaStreamEndCapture")


unittest.main()
