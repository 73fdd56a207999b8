//! Keeps users' text, such as file names and labels, from acting on what shows it.

/// Control characters, Unicode's line ends, and the marks that reorder text.
fn is_active(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_active(letter) { shown.push_str(&escape(letter)) } else { shown.push(letter) }
    }
    shown
}

/// One line for a terminal, with `\n` and `\u{1b}` spelt out.
pub(crate) fn line(text: &str) -> String {
    escaped(text, |letter| letter.escape_default().to_string())
}

/// Like [`line`], but line feeds before and after the text stay, to set it apart.
pub(crate) fn paragraph(text: &str) -> String {
    let (start, inner) = text.split_at(text.len() - text.trim_start_matches('\n').len());
    let (inner, end) = inner.split_at(inner.trim_end_matches('\n').len());
    [start, &line(inner), end].concat()
}

/// The same compact JSON, with nothing in its strings that any reader takes for a line end.
pub(crate) fn json_line(json: &str) -> String {
    escaped(json, |letter| format!("\\u{:04x}", u32::from(letter)))
}

/// A [`line`] that a spreadsheet shows as it is: an apostrophe goes before what it would run.
pub(crate) fn spreadsheet_cell(line: &str) -> String {
    let is_numbers = line.split(", ").all(|part| part.parse().is_ok_and(f64::is_finite));
    let starts_formula = |part: &str| part.trim_start().starts_with(['=', '+', '-', '@']);
    // Where semicolons separate the columns, a spreadsheet starts a cell after each.
    let parts = line.split(';').map(|part| match starts_formula(part) && !is_numbers {
        true => format!("'{part}"),
        false => part.into(),
    });
    parts.collect::<Vec<_>>().join(";")
}
