//! The registry's `prompts`. As with routines, an unknown key stops that prompt alone.

use super::{Checker, NAME_RULE, unknown_keys};
use crate::cron::create::MAX_PROMPT_BYTES;
use crate::cron::expression::Expression;
use crate::cron::registered::RegistryPrompt;
use crate::cron::schedule::Schedule;
use crate::json::Json;
use crate::registry::fields;
use crate::time::{Time, Zone};

const MAX_PROMPTS: usize = 50;
const PROMPT_KEYS: &[&str] = &["name", "cron", "prompt"];

impl<'a> Checker<'a> {
    pub(super) fn prompts(&mut self, top: &'a Json) -> Vec<RegistryPrompt> {
        self.subject = None;
        let entries = self.field(top, "prompts", "be a list of at most 50 prompts", |json| {
            json.as_list().filter(|list| list.len() <= MAX_PROMPTS)
        });
        let mut names = Vec::new();
        let mut prompts = Vec::new();
        for entry in entries.unwrap_or_default() {
            if !entry.is_object() {
                self.flag_value(entry, "a prompt", "be an object");
                continue;
            }
            let name = entry.get("name").and_then(fields::name);
            let earlier_mistakes = self.mistakes.len();
            if name.is_some() && names.contains(&name) {
                self.flag(
                    entry.start,
                    "it is listed twice; keep one or rename it".into(),
                );
            }
            names.push(name);
            prompts.extend(self.prompt(entry));
            let subject = name.map_or("a prompt: ".into(), |name| format!("prompt {name}: "));
            for mistake in &mut self.mistakes[earlier_mistakes..] {
                mistake.message.insert_str(0, &subject);
            }
        }
        prompts
    }

    fn prompt(&mut self, entry: &'a Json) -> Option<RegistryPrompt> {
        self.require(entry, "name", NAME_RULE);
        self.require(entry, "cron", "give a schedule such as \"0 9 * * mon\"");
        self.require(entry, "prompt", "say what the agent should do");
        let name = self.field(entry, "name", &format!("be {NAME_RULE}"), fields::name);
        let expression = entry.get("cron").and_then(|cron| self.expression(cron));
        let prompt = self.field(entry, "prompt", "be text of at most 8,192 bytes", |json| {
            fields::prose(json).filter(|prompt| prompt.len() <= MAX_PROMPT_BYTES)
        });
        Some(RegistryPrompt {
            name: name?.into(),
            expression: expression?,
            prompt: prompt?,
            unknown_keys: unknown_keys(entry, PROMPT_KEYS),
        })
    }

    fn expression(&mut self, cron: &Json) -> Option<Expression> {
        match cron.as_str().map(Expression::parse) {
            None => self.flag_value(cron, "cron", "be text such as \"0 9 * * mon\""),
            Some(Err(error)) => self.flag(cron.start, error.to_string()),
            Some(Ok(expression)) => {
                if Schedule::new(&expression, &Zone::utc())
                    .next(Time(0))
                    .is_some()
                {
                    return Some(expression);
                }
                self.flag_value(cron, "cron", "name a day that its month has");
            }
        }
        None
    }
}
