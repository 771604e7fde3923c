//! Hides secrets in a routine's output. It must run before any cut, which could leave half of one unrecognised.

use super::connection_strings::{Source, find_secrets};
use crate::sort;

const MASK: &str = "***";

/// `text` without the `known` values and without the passwords of URLs and connection strings.
pub fn mask(text: &str, known: &[String]) -> String {
    let mut secrets = find_secrets(text, Source::Output);
    for value in known {
        secrets.extend(
            text.match_indices(value)
                .map(|(at, _)| at..at + value.len()),
        );
    }
    sort::by(&mut secrets, |one, other| one.start.cmp(&other.start));

    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        // Secrets that overlap share one mask.
        if secret.start >= done {
            masked += &text[done..secret.start];
            masked += MASK;
        }
        done = done.max(secret.end);
    }
    masked + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn each_form_of_connection_string_loses_its_password_and_nothing_else() {
        // The secret stands between « and ».
        for case in [
            "host=db password=«made-up» dbname=x",
            "password=«a;b» host=db",
            "host = db password = '«made \\' up»' port=5",
            "host=db password=«made\\ up» sslpassword=«key»",
            "cannot open \"user=app password=«made-up»\": refused",
            "Server=db; Password=«made up»; Encrypt=true",
            "Password=«made up»;Data Source=db",
            "Data Source = db; User ID = app; Password = \"«a;\"\"b»\";",
            "Driver={ODBC Driver 18};UID=app;PWD={«a;b}}c»};",
            "Pwd=«made-up»; Uid=app",
            "AccountName=a; AccountKey=«bWFkZQ==»;EndpointSuffix=x",
            "Endpoint=sb://bus/;SharedAccessKeyName=a;SharedAccessKey=«bWFkZQ=»",
            "pgsql:host=db;password=«made-up»",
            "app:«made-up»@tcp(db)/x",
            "dsn=first.last:«p@ss:/word»@unix(/run/db.sock)/x",
            "app:«made-up»@/x?parseTime=true",
            "app:«made-up»@(db:3306)/x",
            "app:«made-up»@db:5432/x",
            "mysql://app:«made-up»@tcp(db)/x",
            "jdbc:postgresql://db/x?user=a&password=«pw»&ssl=true",
            "jdbc:sqlserver://db;password={«made up»}",
            "jdbc:teradata://db/USER=a,PASSWORD=«made-up»,TMODE=ANSI",
            "jdbc:oracle:thin:scott/«tiger»@orcl",
            "scott/«tiger»@//db/orcl",
            "sqlplus scott/«tiger»@db:1521/orcl",
            "scott/«tiger»@(DESCRIPTION=(ADDRESS=x))",
            "redis://:«made-up»@cache:6379/0",
            "rediss://«made-up»@cache",
            "cache:6380,password=«made-up=»,ssl=True",
            "mongodb+srv://app:«made-up»@a,b/x",
            "first\r\namqp://app:«ab/cd»@queue/x\r\nlast",
        ] {
            let mut expected = String::new();
            for (index, piece) in case.split(['«', '»']).enumerate() {
                expected += if index % 2 == 0 { piece } else { MASK };
            }
            assert_eq!(mask(&case.replace(['«', '»'], ""), &[]), expected);
        }
    }

    #[test]
    fn code_and_ordinary_output_stay_as_they_are() {
        for text in [
            "a.rs:12@x",
            "src/a.rs:12@/tmp/x",
            "@@ -1,2 +1,2 @@ fn login()",
            "-    password = request.form['password']",
            "+    connect(host=name, password=word)",
            "+    self.host = host; self.password = password",
            "let user = 1; password = 2;",
            "assert host == 'db' and password == 'x'",
            "expected password=<redacted>, got nothing",
            "USER=me PWD=/home/me",
            "uses: actions/checkout@v4",
            "npm:react@18.2.0 node:18@sha256:12345abc",
            "golang.org/x/net@v0.1.0/http2/frame.go:12",
            "git@host:team/project.git ssh://git@host:22/a@b",
            "import a from '@/components/a'",
            "mailto:me@example.invalid http://h:80/a@b?page=123456789",
        ] {
            assert_eq!(mask(text, &[]), text);
        }
    }

    #[test]
    fn any_text_can_be_masked_and_keeps_its_lines() {
        let pieces = [
            "password", "host", "=", " ", ";", ",", "'", "\"", "{", "}", "\\", "é", "@", "tcp(",
            ":", "/", "://", "?", "\n", "a",
        ];
        let mut random = Seeded(11);
        for _ in 0..20_000 {
            let text: String = (0..random.below(14))
                .map(|_| random.pick(&pieces))
                .collect();
            assert_eq!(
                mask(&text, &[]).matches('\n').count(),
                text.matches('\n').count(),
                "{text:?}"
            );
        }
    }
}
