//! Finds what parsing a JSON text would lose in silence: a key given twice, or an integer over 64 bits.

use std::borrow::Cow;

use foldhash::HashSet;

const ECHO_LETTERS_MAX: usize = 80;

/// The first such loss in a text that is valid JSON, as the end of a sentence about it.
pub(crate) fn find_loss(json: &[u8]) -> Option<String> {
    let echo = |text: &str| String::from_iter(text.chars().take(ECHO_LETTERS_MAX));
    let (mut objects, mut string, mut rest) = (Vec::<HashSet<Cow<str>>>::new(), &[][..], json);
    while let Some(&first) = rest.first() {
        let token;
        (token, rest) = rest.split_at(token_bytes(rest));
        match first {
            b'"' => string = token,
            b'{' => objects.push(HashSet::default()),
            b'}' => drop(objects.pop()),
            b':' => {
                if let Some(key) = objects.last_mut()?.replace(unquoted(string)?) {
                    return Some(format!("gives the key {:?} twice", echo(&key)));
                }
            }
            b'-' | b'0'..=b'9' if token[1..].iter().all(u8::is_ascii_digit) => {
                let number = str::from_utf8(token).ok()?;
                if number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
                    return Some(format!(
                        "holds {}, an integer over 64 bits: send it as a string",
                        echo(number)
                    ));
                }
            }
            _ => {}
        }
    }
    None
}

fn unquoted(string: &[u8]) -> Option<Cow<'_, str>> {
    // Only a string with no escapes can be borrowed.
    serde_json::from_slice(string)
        .map(Cow::Borrowed)
        .or_else(|_| serde_json::from_slice(string).map(Cow::Owned))
        .ok()
}

/// The length of the string or number that `json` starts with, or else 1.
fn token_bytes(json: &[u8]) -> usize {
    let mut is_escaped = false;
    let closes = |&byte: &u8| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    match json {
        [b'"', rest @ ..] => rest.iter().position(closes).map_or(json.len(), |place| place + 2),
        [b'-' | b'0'..=b'9', ..] => json.iter().take_while(|byte| b"+-.0123456789Ee".contains(byte)).count(),
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_key_or_an_overlong_integer_is_a_loss() {
        let loss = |json: &str| find_loss(json.as_bytes()).unwrap_or_default();
        assert_eq!(
            loss(r#"{"a":{"a":[{"a":"\\"},{"a":"\":a"}]},"b":[18446744073709551615,-1,1e30,true]}"#),
            ""
        );
        assert_eq!(loss(r#"{"a":{"b":1},"\u0061":2}"#), r#"gives the key "a" twice"#);
        assert!(
            loss(r#"{"a":[18446744073709551616]}"#).starts_with("holds 18446744073709551616, an integer")
        );
    }
}
