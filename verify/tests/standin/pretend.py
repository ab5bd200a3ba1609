"""What the tests on the stand-in share. runtime/cluster.h lists the settings."""
import json
import tempfile

from support import ProgramTest

FAULT = 86


def uuid(node, card, instance=0):
    kind = "MIG" if instance else "GPU"
    return f"{kind}-00000000-0000-0000-0000-000000{node:02}{card:02}{instance:02}"


class StandinTest(ProgramTest):
    def pretend(self, *words, program="fieldmark", ranks=0, code=0, env=None, **cluster):
        """Runs a program on a new cluster, whose settings are the other keywords."""
        settings = {f"STANDIN_{name.upper()}": str(value) for name, value in cluster.items()}
        settings |= {"STANDIN_FOLDER": tempfile.mkdtemp(dir=self.dir), "OMP_NUM_THREADS": "1",
                     "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        done = self.call(*words, program=program, ranks=ranks, code=code,
                         env=settings | (env or {}))
        if code != FAULT:
            self.assertNotIn("stand-in:", done.stderr)
        return done

    def facts(self, *words, **options):
        """For a program that prints an object of JSON on each line."""
        return [json.loads(line) for line in self.pretend(*words, **options).stdout.splitlines()]
