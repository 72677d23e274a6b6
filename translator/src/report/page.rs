//! The report as HTML. It has no script and loads nothing, and all of the user's text is escaped.

use html_escape::encode_text;

use super::{Note, RegionReport, Report};

impl Report {
    pub fn page(&self) -> String {
        let tasks = if self.tasks.is_empty() { "<p>Nothing.</p>\n".into() } else { notes(&self.tasks) };
        let index = self.regions.iter().enumerate().map(|(number, region)| {
            let link = format!("<a href=\"#region-{number}\">{}</a>", encode_text(&region.position));
            let mappings = Vec::from_iter(region.kernels.iter().map(|(summary, _)| prose(summary)));
            [link, code(&region.function), mappings.join("<br>")]
        });
        let index = table(["Region", "Function", "Mapping"], index);
        let regions: String = self.regions.iter().enumerate().map(|(number, it)| region(number, it)).collect();
        format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>accport report</title>
<style>
{style}</style>
<h1>accport report</h1>
<p>{summary}.</p>
<h2>What needs a person</h2>
{tasks}<h2>Regions</h2>
{index}{regions}</html>
"#,
            style = include_str!("style.css"),
            summary = self.summary()
        )
    }
}

fn region(number: usize, region: &RegionReport) -> String {
    let (position, function) = (encode_text(&region.position), code(&region.function));
    let mut html = format!("<section id=\"region-{number}\">\n<h3>{position} in {function}</h3>\n");
    html += &notes(&region.notes);
    let port: String = region.port.iter().map(|(title, text)| listing(title, text)).collect();
    html += &format!("<div class=\"pair\"><div>{}</div><div>{port}</div></div>\n", listing("C", &region.source));
    html += "<div class=\"pair\"><div><h4>Mapping</h4>\n";
    for (summary, picture) in &region.kernels {
        let (summary, caption) = (prose(summary), prose(&picture.caption()));
        html += &format!("<figure><p>{summary}</p>{}<figcaption>{caption}</figcaption></figure>\n", picture.svg());
    }
    let rows = region.transfers.iter().map(|[section, effect, cause]| [code(section), prose(effect), prose(cause)]);
    let transfers =
        if region.transfers.is_empty() { "<p>None.</p>".into() } else { table(["Data", "Goes", "Because of"], rows) };
    html + &format!("</div><div><h4>Transfers</h4>\n{transfers}</div></div>\n</section>\n")
}

fn notes(notes: &[Note]) -> String {
    let note = |Note { position, kind, message, help }: &Note| {
        let class = if kind.starts_with("remark") { "note" } else { "note task" };
        let help = help.as_ref().map(|help| format!("<br><small>{}</small>", prose(help))).unwrap_or_default();
        let (position, kind, message) = (encode_text(position), encode_text(kind), prose(message));
        format!("<p class=\"{class}\"><b>{position}</b> <small>{kind}</small><br>{message}{help}</p>\n")
    };
    notes.iter().map(note).collect()
}

/// The cells are already HTML. No rows give no table.
fn table(headings: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let rows: String = rows.map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"))).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<table>\n<tr><th>{}</th></tr>\n{rows}</table>\n", headings.join("</th><th>"))
    }
}

fn listing(title: &str, text: &str) -> String {
    format!("<h4>{}</h4><pre>{}</pre>", encode_text(title), encode_text(text))
}

/// Text with code between backquotes.
fn prose(text: &str) -> String {
    let part = |(index, part): (usize, &str)| if index % 2 == 1 { code(part) } else { encode_text(part).into_owned() };
    text.split('`').enumerate().map(part).collect()
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", encode_text(text))
}
