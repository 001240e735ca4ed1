from marathon import home


def test_a_long_log_keeps_its_end_and_its_writer_goes_on(tmp_path, monkeypatch):
    monkeypatch.setenv("MARATHON_HOME", str(tmp_path))
    short, long = home.log_file("short"), home.log_file("long")
    short.write_text("kept\n")
    with long.open("ab", buffering=0) as writer:
        writer.write(b"first\n" + b"warning\n" * 2**21 + b"last\n")
        home.trim_logs()
        writer.write(b"next\n")
    text = long.read_text()
    assert len(text) < 6 * 2**20 and text.endswith("warning\nlast\nnext\n") and "first" not in text
    assert short.read_text() == "kept\n"
