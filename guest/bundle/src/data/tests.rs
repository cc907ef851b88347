use probate_protocol::{bundle::apply::Stream, limits::Limits};

use super::{
    json,
    records::Records,
    shown,
    sorted::{Item, Sorted},
};

/// Each record's arguments as JSON, or `!` and why it has none; and all the records, written out again.
type Read = Result<(Vec<String>, String), String>;

fn stream(name: &str, field: &str) -> Stream {
    Stream {
        name: name.into(),
        fields: field.split_terminator('+').map(Into::into).collect(),
        ..Stream::default()
    }
}

fn read_in_pieces(stream: &Stream, bytes: &[u8], piece: usize) -> Read {
    let mut records = Records::new(stream, Limits { file_bytes: 64, ..Limits::DEFAULT })?;
    let (mut sorted, mut seen, mut copies) = (Sorted::named("out"), Vec::new(), Vec::new());
    for piece in bytes.chunks(piece).map(Some).chain([None]) {
        match piece {
            Some(piece) => records.push(piece),
            None => records.end(),
        }
        while let Some(item) = records.next()? {
            match item {
                Item::Head(head) => sorted.begin(&head, records.has_bom(), &mut copies),
                Item::Rest(copy) => sorted.write(&copy, &mut copies),
                Item::Record { arguments, copy } => {
                    let shown =
                        arguments.map(|it| it.iter().filter_map(shown::json).collect::<Vec<_>>().join(" "));
                    seen.push(shown.unwrap_or_else(|why| format!("!{why}")));
                    sorted.write(&copy, &mut copies);
                }
            }
        }
    }
    Ok((seen, String::from_utf8_lossy(&copies).into()))
}

/// Where a pipe cuts the input must change nothing.
#[track_caller]
fn read(stream: &Stream, bytes: impl AsRef<[u8]>) -> Read {
    let whole = read_in_pieces(stream, bytes.as_ref(), 1 << 16);
    (1..8).for_each(|piece| {
        assert_eq!(read_in_pieces(stream, bytes.as_ref(), piece), whole, "in pieces of {piece}")
    });
    whole
}

#[track_caller]
fn records(name: &str, field: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    read(&stream(name, field), bytes).unwrap().0
}

#[test]
fn csv_gives_the_same_however_it_was_saved() {
    for saved in [
        &b"id,code\n1,A 1\n2,\"b,\"\"\"\n"[..],
        b"\xef\xbb\xbfcode;id\r\nA 1;1\r\n;\r\n\r\n\"b,\"\"\";2",
        b"sep=;\r\n;;\r\nid;\" Code \";;\r\n1;A 1;;\r\n2;b,\";;\r\n",
        b"id\tcode\r1\tA 1\r2\tb,\"\r",
        b"id, code\n1, A 1\n2, \"b,\"\"\"\n",
        b"name, first;code\nRen\xe9, A;A 1\nB;b,\"\n",
        b"\"the\nid\",\"code\"\n\"1\n\n\",\"A 1\"\n\"\",\"\"\n\"2\",\"b,\"\"\"\n",
        b"code\nA 1\n\nb,\"\n",
    ] {
        let said = String::from_utf8_lossy(saved);
        assert_eq!(records("a.CSV", "code", saved), [r#""A 1""#, r#""b,\"""#], "{said}");
    }
    assert_eq!(records("a.csv", "", "a;b\n1;\n"), [r#"{"a":"1","b":""}"#]);
    assert_eq!(records("a.csv", "b+a", "a,b\n1,2\n"), [r#""2" "1""#]);
    assert_eq!(records("a.csv", "a", "a\n\"\"\n"), [r#""""#]);
    let bare = |field| read(&Stream { no_header: true, ..stream("a", field) }, "1;2\n3;4\n").unwrap().0;
    assert_eq!([bare("2"), bare("")], [[r#""2""#, r#""4""#], [r#"["1","2"]"#, r#"["3","4"]"#]]);
}

#[test]
fn a_malformed_row_fails_alone() {
    let fates = |text: &[u8]| -> String {
        records("a.csv", "b", text).iter().map(|it| if it.starts_with('!') { &it[..7] } else { it }).collect()
    };
    assert_eq!(fates(b"a,b\n1\n2,x\n3,y,z\n4,\xff\n"), r#"!line 2"x"!line 4!line 5"#);
    // The quote is never closed; is closed by the next one's opening; is closed, and leaves too many cells.
    assert_eq!(fates(b"a,b\n1,\"x\n2,y\n3,z"), r#"!line 2"y""z""#);
    assert_eq!(fates(b"a,b\n1,\"x\n2,y\n3,\"z\nz\"\n"), r#"!line 2"y""z\nz""#);
    assert_eq!(fates(b"a,b\n1,\"x\n2\",y\n"), r#"!line 2"y""#);
    assert_eq!(records("a.csv", "b", format!("a,b\n1,\"x\n{}", "2,y\n".repeat(40))).len(), 41);
}

#[test]
fn what_cannot_be_read_at_all_is_named() {
    for (name, field, bytes, cause) in [
        ("a.csv", "code", &b"Report\nid,code\n"[..], "has no column `code`, only `Report`"),
        ("a.csv", "code", b"code,code\n", "more than one column `code`"),
        ("a.csv", "", b"a,b;c\n", "--delimiter"),
        ("a.csv", "a", b"a,\"b\n1,2\n", "quote that is not closed"),
        ("a.csv", "a", b"\xff\xfea\0\n\0", "UTF-16"),
        ("a.txt", "", b"a\0b\0\n\0", "UTF-16"),
        ("a.xlsx", "a", b"PK\x03\x04", "workbook"),
        ("a.json", "", b"[{\"a\": 1}]", "one JSON document"),
        ("a.jsonl", "", b"{\n\"a\": 1\n}", "one JSON document"),
    ] {
        let why = read(&stream(name, field), bytes).unwrap_err();
        assert!(why.contains(cause), "{why}");
    }
}

#[test]
fn without_a_name_the_first_line_shows_the_format() {
    assert_eq!(records("-", "", "\n007\n{\"a\": 1}\n \n"), [r#""007""#, r#""{\"a\": 1}""#, r#"" ""#]);
    assert_eq!(records("-", "", "\u{feff}\"a\"\r\n\r\n7"), [r#""a""#, "7"]);
    assert_eq!(records("-", "", "[::1]\n"), [r#""[::1]""#]);
    assert_eq!(records("-", "/a/0", "{\"a\": [1]}\n{}\n"), ["1", "!line 2 has no field `/a/0`"]);
    assert_eq!(records("-", "a", "a;b\n1;2\n"), [r#""1""#]);
    assert_eq!(records("a.txt", "", "a\nb\rc\r\n"), [r#""a""#, r#""b\rc""#]);
}

#[test]
fn a_line_beyond_the_limit_fails_alone_and_is_not_lost() {
    let text = format!("{}\r\n{}\r\nb\r\n{}", "a".repeat(64), "x".repeat(65), "y".repeat(200));
    let (seen, copies) = read(&stream("a.txt", ""), &text).unwrap();
    assert_eq!(seen.iter().map(|it| it.contains("exceeds")).collect::<Vec<_>>(), [false, true, false, true]);
    assert_eq!(copies, text + "\n");
}

#[test]
fn cells_that_are_written_stay_text() {
    let text = "\u{feff}=h;b\r\n=1+1;-5,5\r\n+49; @a\r\n-2+3;\"x\ny\"\r\n\"=open\r\n";
    let written = "\u{feff}'=h;b\r\n'=1+1;\"-5,5\"\r\n'+49;' @a\r\n'-2+3;\"x\ny\"\r\n\"\"\"=open\"\r\n";
    assert_eq!(read(&stream("a.csv", "b"), text).unwrap().1, written);
}

#[test]
fn json_is_literal_and_exact() {
    let long = "9".repeat(400);
    let text = format!(r#"{{"$state":true,"n":[-{long},0.1,null,false,"é\"",{{}},[]]}}"#);
    let again = |text: &str| json::parse(text.as_bytes()).map(|it| shown::json(&it).unwrap());
    assert_eq!(again(&text.replace(',', " ,\t")), Ok(text));
    assert_eq!(again("[-0, 1E2, 1e999]").unwrap(), r#"[0,100.0,{"$float":"inf"}]"#);
    let deep = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(again(&deep(128)).is_ok());
    for bad in [r#"{"a":1,"\u0061":2}"#, r#""\ud800""#, "NaN", "[1,]", "1 2", "01", "", &deep(129)] {
        assert!(again(bad).is_err(), "{bad}");
    }
}

#[test]
fn forged_digits_do_not_reach_a_line() {
    for forged in [r#"1,"row":9"#, "", "-", "01"] {
        assert_eq!(shown::json(&probate_protocol::subject::Value::Int(forged.into())), None);
    }
}
