//! Completion scripts, made from the table.
//!
//! Every script works alike. It joins the command words typed so far into `typed`, puts a flag that still lacks its
//! value into `pending`, and offers the words of the first case that `$pending$typed` starts with.

use super::command::Shell;
use super::table::{self, COMMANDS, Flag, GLOBAL_FLAGS};

struct Case {
    start: String,
    /// With none, file names are offered.
    words: String,
}

pub fn script(shell: Shell) -> String {
    match shell {
        Shell::Bash => bash(),
        Shell::Zsh => zsh(),
        Shell::Fish => fish(),
    }
}

fn bash() -> String {
    let find_offer = posix_find_offer(r#""${COMP_WORDS[@]:1:COMP_CWORD-1}""#);
    format!(
        r#"_routines() {{
{find_offer}
  COMPREPLY=($(compgen -W "$offer" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _routines routines
"#
    )
}

fn zsh() -> String {
    let find_offer = posix_find_offer(r#""${(@)words[2,CURRENT-1]}""#);
    format!(
        r#"#compdef routines
_routines() {{
{find_offer}
  if [ -n "$offer" ]; then compadd -- ${{=offer}}; else _files; fi
}}
if [ "$funcstack[1]" = _routines ]; then _routines "$@"; else compdef _routines routines; fi
"#
    )
}

/// The lines that bash and zsh share. `typed_words` is how that shell lists the words before the cursor.
fn posix_find_offer(typed_words: &str) -> String {
    let flags = names_of_flags_with_values("|");
    let mut arms = String::new();
    for Case { start, words } in cases() {
        arms += &format!("    '{start}'*) offer='{words}' ;;\n");
    }
    format!(
        r#"  local word typed= pending= offer=
  for word in {typed_words}; do
    if [ -n "$pending" ]; then pending=; continue; fi
    case $word in
      {flags}) pending="$word " ;;
      -*) ;;
      *) typed="$typed$word " ;;
    esac
  done
  case $pending$typed in
{arms}  esac"#
    )
}

fn fish() -> String {
    let flags = names_of_flags_with_values(" ");
    let mut arms = String::new();
    for Case { start, words } in cases() {
        arms += &format!("    case '{start}*'\n      set offer {words}\n");
    }
    format!(
        r#"function __routines_offer
  set -l typed ''
  set -l pending ''
  set -l offer
  for word in (commandline -opc)[2..-1]
    if test -n "$pending"
      set pending ''
    else if contains -- $word {flags}
      set pending "$word "
    else if not string match -q -- '-*' $word
      set typed "$typed$word "
    end
  end
  switch "$pending$typed"
{arms}  end
  if set -q offer[1]
    printf '%s\n' $offer
  else
    __fish_complete_path (commandline -ct)
  end
end
complete -c routines -f -a '(__routines_offer)'
"#
    )
}

/// From the most particular to the most general, since the first match wins.
fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for flag in flags_with_values() {
        if !flag.choices.is_empty() {
            cases.push(Case {
                start: format!("{} ", flag.name),
                words: flag.choices.join(" "),
            });
        }
    }
    cases.push(Case {
        start: "-".into(),
        words: String::new(),
    });

    let mut topics: Vec<_> = COMMANDS.iter().map(|syntax| syntax.name).collect();
    let groups = table::next_words("")
        .into_iter()
        .filter(|word| table::find(word).is_none());
    topics.extend(groups);
    for topic in topics {
        cases.push(Case {
            start: format!("{topic} "),
            words: words_after(topic),
        });
    }
    cases.push(Case {
        start: String::new(),
        words: words_after(""),
    });
    cases
}

fn words_after(topic: &str) -> String {
    let syntax = table::find(topic);
    let mut words = table::next_words(topic);
    if let Some(syntax) = syntax {
        words.extend(syntax.operands.iter().flat_map(|operand| operand.choices));
    }
    words.extend(table::flags_of(syntax).map(|flag| flag.name));
    words.join(" ")
}

/// Of all commands, each name once.
fn flags_with_values() -> Vec<&'static Flag> {
    let mut flags: Vec<&Flag> = Vec::new();
    for flag in COMMANDS
        .iter()
        .flat_map(|syntax| syntax.flags)
        .chain(GLOBAL_FLAGS)
    {
        if !flag.is_switch() && flags.iter().all(|known| known.name != flag.name) {
            flags.push(flag);
        }
    }
    flags
}

fn names_of_flags_with_values(separator: &str) -> String {
    let names: Vec<_> = flags_with_values().iter().map(|flag| flag.name).collect();
    names.join(separator)
}
