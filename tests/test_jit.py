import subprocess
import sys


def test_compiling_is_announced_once_and_follows_edits_to_other_files(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    (package / "outer.py").write_text(
        "from tspsel.jit import kernel\nfrom package.inner import answer\n@kernel\ndef ask(): return answer()"
    )

    def run(answer):
        (package / "inner.py").write_text(f"from tspsel.jit import step\n@step\ndef answer(): return {answer}")
        command = [sys.executable, "-B", "-c", "from package.outer import ask; print(ask())"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return int(result.stdout), "compiling" in result.stderr

    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]
