//! Completion scripts. Each finds the command typed so far, then offers the words that the table allows there.

use super::console;
use super::parse::Call;
use super::table::{COMMANDS, Flag, GLOBAL_FLAGS, next_words};
use crate::error::Result;

/// The words to offer after each command or group, longest names first so that they match first.
fn offers() -> Vec<(&'static str, String)> {
    let mut groups: Vec<_> = COMMANDS
        .iter()
        .filter_map(|command| Some(command.name.split_once(' ')?.0))
        .collect();
    groups.dedup();
    let offer = |topic: &'static str| {
        let command = COMMANDS.iter().find(|command| command.name == topic);
        let choices = command
            .iter()
            .flat_map(|command| command.operands)
            .flat_map(|operand| operand.choices)
            .copied();
        let flags = command
            .iter()
            .flat_map(|command| command.flags)
            .chain(GLOBAL_FLAGS)
            .map(|flag| flag.name);
        (
            topic,
            next_words(topic)
                .into_iter()
                .chain(choices)
                .chain(flags)
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    COMMANDS
        .iter()
        .map(|command| command.name)
        .chain(groups)
        .chain([""])
        .map(offer)
        .collect()
}

fn flags_with_values() -> Vec<&'static Flag> {
    let mut flags: Vec<&Flag> = Vec::new();
    for flag in COMMANDS
        .iter()
        .flat_map(|command| command.flags)
        .chain(GLOBAL_FLAGS)
        .filter(|flag| !flag.value.is_empty())
    {
        if flags.iter().all(|known| known.name != flag.name) {
            flags.push(flag);
        }
    }
    flags
}

pub fn print(call: &Call) -> Result<u8> {
    let valued = flags_with_values();
    let names = |separator| {
        valued
            .iter()
            .map(|flag| flag.name)
            .collect::<Vec<_>>()
            .join(separator)
    };
    let with_choices = || {
        valued
            .iter()
            .filter(|flag| !flag.choices.is_empty())
            .map(|flag| (flag.name, flag.choices.join(" ")))
    };
    // A flag's value gets its choices, or else file names.
    let key = |topic: &str| {
        if topic.is_empty() {
            String::new()
        } else {
            format!("{topic} ")
        }
    };
    let cases = |arm: &dyn Fn(String, &str) -> String| {
        let values = with_choices()
            .map(|(name, words)| arm(format!("{name} "), &words))
            .chain([arm("-".into(), "")]);
        values
            .chain(
                offers()
                    .into_iter()
                    .map(|(topic, words)| arm(key(topic), &words)),
            )
            .collect::<String>()
    };
    let posix = |words: &str| {
        format!(
            "  local word typed= pending= offer=\n  for word in {words}; do\n    if [ -n \"$pending\" ]; then pending=; continue; fi\n    \
             case $word in\n      {}) pending=\"$word \" ;;\n      -*) ;;\n      *) typed=\"$typed$word \" ;;\n    esac\n  done\n  \
             case $pending$typed in\n{}  esac\n",
            names("|"),
            cases(&|start, words| format!("    '{start}'*) offer='{words}' ;;\n")),
        )
    };
    console::print(&match call.operands[0] {
        "bash" => format!(
            "_routines() {{\n{}  COMPREPLY=($(compgen -W \"$offer\" -- \"${{COMP_WORDS[COMP_CWORD]}}\"))\n}}\n\
             complete -o default -F _routines routines\n",
            posix("\"${COMP_WORDS[@]:1:COMP_CWORD-1}\"")
        ),
        "zsh" => format!(
            "#compdef routines\n_routines() {{\n{}  if [ -n \"$offer\" ]; then compadd -- ${{=offer}}; else _files; fi\n}}\n\
             if [ \"$funcstack[1]\" = _routines ]; then _routines \"$@\"; else compdef _routines routines; fi\n",
            posix("\"${(@)words[2,CURRENT-1]}\"")
        ),
        _ => format!(
            "function __routines_offer\n  set -l typed ''\n  set -l pending ''\n  set -l offer\n  for word in (commandline -opc)[2..-1]\n    \
             if test -n \"$pending\"\n      set pending ''\n    else if contains -- $word {}\n      set pending \"$word \"\n    \
             else if not string match -q -- '-*' $word\n      set typed \"$typed$word \"\n    end\n  end\n  \
             switch \"$pending$typed\"\n{}  end\n  if set -q offer[1]\n    printf '%s\\n' $offer\n  else\n    \
             __fish_complete_path (commandline -ct)\n  end\nend\ncomplete -c routines -f -a '(__routines_offer)'\n",
            names(" "),
            cases(&|start, words| format!("    case '{start}*'\n      set offer {words}\n")),
        ),
    })
}
