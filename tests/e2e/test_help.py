"""The help, the manual page and the completions agree with what each command takes."""
import os
import re

from harness import needs, release_only, run

pytestmark = release_only


def helps(run_weft):
    commands = re.findall(r"^  (?!help)(\w+)  ", run_weft("help").stdout, re.MULTILINE)
    assert "record" in commands
    return {command: run_weft("help", command).stdout for command in commands}


def options_in(text):
    """Each one's name, the name of its value or "", and its description."""
    return re.findall(r"^  .{4}(--[a-z-]+) (\S*)  +(.*)", text, re.MULTILINE)


def test_descriptions_stand_in_one_column(weft):
    for command, text in helps(weft.run).items():
        lines = text.partition("Options:\n")[2].partition("\n\n")[0].splitlines()
        starts = {line.rindex(about) for line, (_, _, about) in zip(lines, options_in(text))}
        assert len(options_in(text)) == len(lines) and len(starts) == 1, command


def refusal(run_weft, option, value):
    """What `record` says of an option, short of running anything."""
    value = {"SIZE": "1m", "TIME": "1s", "TIME|SIZE": "1h", "NAME>TIME": "a>1s", "JOB": "memory",
             "KEY=VALUE": "a=b", "wait|drop": "wait", "EVENT": "page-faults",
             "[EVENT,...]": "page-faults", "": None}.get(value, "1")
    return run_weft("record", f"{option}={value}" if value else option, "-o", "out",
                    "--no-children", "--", "missing", status=125).stderr


def test_the_help_leaves_out_what_the_system_refuses(weft, windows):
    of_linux, of_windows = ({option: value for option, value, _ in options_in(
        system.run("help", "record").stdout)} for system in (weft, windows))
    assert of_windows.keys() - of_linux.keys() == {"--etw"}
    assert "only weft.exe has" in refusal(weft.run, "--etw", "")
    # These go with one that is refused, or are refused later.
    others = {"--help", "--keep", "--ignore-seccomp", "--host", "--host-weft"}
    assert not of_windows.keys() & others - {"--help"}
    for option in of_linux.keys() - others:
        is_refused = " has no --" in refusal(windows.run, option, of_linux[option])
        assert is_refused == (option not in of_windows), option
    assert "--cgroup" not in windows.run("help", "record").stdout
    assert "doctor" not in windows.run("help").stdout


@needs("groff")
def test_the_manual_has_every_option(weft):
    page = run(["groff", "-man", "-Tascii", "-ww", "-P-cbou",
                weft.prefix / "share/man/man1/weft.1"])
    assert page.stderr == ""
    sections = re.split(r"^   (\w+)$", page.stdout, flags=re.MULTILINE)
    sections = dict(zip(sections[1::2], sections[2::2]))
    for command, text in helps(weft.run).items():
        section = " ".join(sections.pop(command).split())
        for line in text.replace("Usage:", "").splitlines():
            assert line == "Options:" or " ".join(line.split()) in section
    assert sections == {}


# What is typed, and what a tab makes of its last word.
COMPLETIONS = {
    "weft rec": "record", "weft help exp": "export", "weft record --heap-s": "--heap-sample",
    "weft record -o out --on-full d": "drop", "weft export --format ppr": "pprof",
    "weft report --top 3 lea": "leaks", "weft report zones --format j": "json",
    "weft record --preset s": "server", "weft report cpu --tree b": "bottom-up",
    "weft export --profile w": "waits", "weft diff --frames n": "native",
    "weft record --heap -- sha256su": "sha256sum", "weft record -o out sha256su": "sha256sum"}


def shell_environment(weft):
    return {"PATH": f"{weft.prefix}/bin:{os.environ['PATH']}", "HOME": str(weft.folder)}


def offers_of_bash(weft, lines):
    """A line that ends in _ has an empty word there."""
    script = """source "$0"; for line; do
        read -ra COMP_WORDS <<<"$line"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _weft weft "${COMP_WORDS[-1]#_}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"; done"""
    output = run(["bash", "-c", script, weft.prefix / "share/bash-completion/completions/weft",
                  *lines], env=shell_environment(weft), cwd=weft.folder).stdout
    return [set(line.split()) for line in output.splitlines()]


def test_bash_completion(weft):
    assert offers_of_bash(weft, [*COMPLETIONS, "weft record program --hea"]) == [
        *({word} for word in COMPLETIONS.values()), set()]


def test_bash_offers_every_option_and_the_choices_that_the_help_names(weft):
    texts = helps(weft.run)
    assert offers_of_bash(weft, ["weft _"]) == [{"help", *texts}]
    choices = 0
    for command, text in texts.items():
        valued = [option for option in options_in(text) if option[1]]
        options, *values = offers_of_bash(
            weft, [f"weft {command} -", *(f"weft {command} {name} _" for name, _, _ in valued)])
        assert options == {name for name, _, _ in options_in(text)}, command
        for (name, value, about), offered in zip(valued, values):
            assert offered <= set(re.findall(r"[a-z-]+", f"{value} {about}")), name
            assert offered == set(value.split("|")) or not value.islower(), name
            choices += bool(offered)
    assert choices > 20 and list(weft.folder.iterdir()) == []


@needs("zsh")
def test_zsh_offers_every_option(weft):
    script = """_arguments() { print -rl -- $@ }
        words=(weft $1 -) CURRENT=3; source $2"""
    for command, text in helps(weft.run).items():
        specs = run(["zsh", "-fc", script, "zsh", command,
                     weft.prefix / "share/zsh/site-functions/_weft"], env=shell_environment(weft))
        assert re.findall(r"^\*(--[a-z-]+)(=?)\[", specs.stdout, re.MULTILINE) == [
            (name, "=" * bool(value)) for name, value, _ in options_in(text)]


@needs("zsh")
def test_zsh_completion(weft):
    """Types into a shell on a terminal, whose return key only writes the line to a file."""
    (weft.folder / "setup").write_text(f"""
        fpath=({weft.prefix}/share/zsh/site-functions $fpath)
        autoload compinit; compinit -u -D
        keep() {{ print -r -- $BUFFER >>lines; BUFFER=; print DONE }}
        zle -N keep; bindkey '^M' keep; bindkey '^J' keep; print DONE""")
    script = """zmodload zsh/zpty; zpty shell zsh -f -i; zpty -w shell 'source ./setup'
        zpty -r shell out '*DONE*'
        for line; do zpty -w shell $line$'\\t'; zpty -r shell out '*DONE*'; done; zpty -d"""
    run(["zsh", "-fc", script, "zsh", *COMPLETIONS], env=shell_environment(weft), cwd=weft.folder)
    lines = (weft.folder / "lines").read_text().splitlines()
    assert [line.split()[-1].rstrip("=") for line in lines] == list(COMPLETIONS.values())
