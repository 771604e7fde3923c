//! JSON: a value that remembers where it was read, a strict reader, a writer, and edits in place.

pub mod edit;
mod mistake;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use mistake::{Mistake, decode, describe};
pub use read::{parse, parse_loosely, parse_message, parse_with_comments};
pub use write::{pretty_table, quote};

/// A value, with its byte range in the text that it was read from.
#[derive(Debug, Clone, Default)]
pub struct Json {
    pub value: Value,
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Kept as written, so that no digit is lost on the way through.
    Number(String),
    Text(String),
    List(Vec<Json>),
    Object(Vec<Member>),
}

#[derive(Debug, Clone)]
pub struct Member {
    pub key: String,
    pub key_start: u32,
    pub json: Json,
}

/// Builds an object: `object! {"key": value}`.
macro_rules! object {
    () => {
        $crate::json::Json::from($crate::json::Value::Object(Vec::new()))
    };
    ($($key:tt: $value:expr),+ $(,)?) => {{
        let mut object = $crate::json::object! {};
        $(object.add($key, $value);)+
        object
    }};
}
pub(crate) use object;

impl Json {
    pub fn list<T: Into<Json>>(items: impl IntoIterator<Item = T>) -> Json {
        Value::List(items.into_iter().map(Into::into).collect()).into()
    }

    /// This object with one more member.
    pub fn with(mut self, key: &str, value: impl Into<Json>) -> Json {
        self.add(key, value);
        self
    }

    /// This object with one more member, if there is a value for it.
    pub fn with_some(self, key: &str, value: Option<impl Into<Json>>) -> Json {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// This object followed by the members of `other`.
    pub fn with_all(mut self, other: &Json) -> Json {
        for member in other.members() {
            self.push(&member.key, member.json.clone());
        }
        self
    }

    /// Adds a member. Many places build objects, so one copy for each type of value keeps the binary small.
    #[inline(never)]
    pub fn add(&mut self, key: &str, value: impl Into<Json>) {
        self.push(key, value.into());
    }

    fn push(&mut self, key: &str, json: Json) {
        if let Value::Object(members) = &mut self.value {
            members.push(Member {
                key: key.into(),
                key_start: 0,
                json,
            });
        }
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.members()
            .iter()
            .find(|member| member.key == key)
            .map(|member| &member.json)
    }

    /// Moves a member out of this object. Null counts as absent.
    pub fn take(&mut self, key: &str) -> Option<Json> {
        let Value::Object(members) = &mut self.value else {
            return None;
        };
        let index = members.iter().position(|member| member.key == key)?;
        let taken = members.swap_remove(index).json;
        (!matches!(taken.value, Value::Null)).then_some(taken)
    }

    /// Moves a member out and converts it; the error is `key`, whose value has the wrong type.
    pub fn take_as<'k, T>(
        &mut self,
        key: &'k str,
        convert: fn(Json) -> Option<T>,
    ) -> Result<Option<T>, &'k str> {
        self.take(key)
            .map(|json| convert(json).ok_or(key))
            .transpose()
    }

    /// An object's members; none for any other value.
    pub fn members(&self) -> &[Member] {
        if let Value::Object(members) = &self.value {
            members
        } else {
            &[]
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    pub fn as_list(&self) -> Option<&[Json]> {
        if let Value::List(items) = &self.value {
            Some(items)
        } else {
            None
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn into_string(self) -> Option<String> {
        if let Value::Text(text) = self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn into_strings(self) -> Option<Vec<String>> {
        let Value::List(items) = self.value else {
            return None;
        };
        items.into_iter().map(Json::into_string).collect()
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(value) = self.value {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        let Value::Number(digits) = &self.value else {
            return None;
        };
        digits
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    /// A whole number, however it is written.
    pub fn as_i64(&self) -> Option<i64> {
        let number = self.as_f64()?;
        let whole = number as i64;
        (whole as f64 == number).then_some(whole)
    }

    /// The member `key`, if it is a string.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }
}

/// Positions and the order of members do not count.
impl PartialEq for Json {
    fn eq(&self, other: &Json) -> bool {
        match (&self.value, &other.value) {
            (Value::Object(ours), Value::Object(theirs)) => {
                ours.len() == theirs.len() && ours.iter().all(|member| theirs.contains(member))
            }
            (ours, theirs) => ours == theirs,
        }
    }
}

impl PartialEq for Member {
    fn eq(&self, other: &Member) -> bool {
        self.key == other.key && self.json == other.json
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Json {
        Json {
            value,
            start: 0,
            end: 0,
        }
    }
}

impl From<bool> for Json {
    fn from(value: bool) -> Json {
        Value::Bool(value).into()
    }
}

impl From<String> for Json {
    fn from(text: String) -> Json {
        Value::Text(text).into()
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Json {
        Value::Text(text.into()).into()
    }
}

impl From<&String> for Json {
    fn from(text: &String) -> Json {
        Value::Text(text.clone()).into()
    }
}

impl From<i64> for Json {
    fn from(number: i64) -> Json {
        Value::Number(number.to_string()).into()
    }
}

impl From<f64> for Json {
    fn from(number: f64) -> Json {
        Value::Number(number.to_string()).into()
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Json {
        value.map(Into::into).unwrap_or_default()
    }
}
