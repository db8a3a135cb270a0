//! The page around its data: script, style and policy in one file that asks the network for nothing.

use base64::Engine;
use serde::Serialize;

use super::overview::Overview;
use super::{MODULES, STYLES, VIEWER_MODULES, VIEWER_STYLE};
use crate::support::digest::{Digest, to_json};

/// A file cannot import from itself, so the modules are joined into one scope without their `import` statements.
fn script(is_live: bool) -> String {
    let modules = MODULES.iter().chain(if is_live { VIEWER_MODULES } else { &[] });
    let mut is_in_import = false;
    let lines = modules.flat_map(|module| module.lines()).filter(|line| {
        let is_import = is_in_import || line.starts_with("import ");
        is_in_import = is_import && !line.ends_with(';');
        !is_import
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// What marks the page of one comparison. `identity` is a digest.
pub fn identity_tag(identity: &str) -> String {
    format!(r#"<meta name="comparison" content="{identity}">"#)
}

/// Up to where the lines of evidence go.
pub(super) fn opening(is_live: bool, identity: Option<&str>) -> String {
    let hash = |text: &str| base64::engine::general_purpose::STANDARD.encode(Digest::of(text).as_bytes());
    // A browser hashes the text after it has made its line ends alike.
    let style = [STYLES.concat().as_str(), if is_live { VIEWER_STYLE } else { "" }].concat().replace('\r', "");
    let (script_hash, style_hash) = (hash(&script(is_live)), hash(&style));
    let identity = identity.map(identity_tag).unwrap_or_default();
    let connect = if is_live { "; connect-src 'self'" } else { "" };
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">{identity}
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-{script_hash}'; style-src 'sha256-{style_hash}'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'{connect}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>blindrun</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<noscript>This report needs JavaScript. <code>blindrun report RUN --format md</code> does not.</noscript>
<script type="application/x-ndjson" id="evidence">"#
    )
}

pub(super) fn closing(overview: &Overview) -> String {
    format!(
        "</script>\n<script type=\"application/json\" id=\"overview\">{}</script>\n<script type=\"module\">{}</script>\n</body>\n</html>\n",
        json_for_page(overview),
        script(matches!(overview, Overview::Live))
    )
}

/// JSON with no `<`, so that nothing in it can end its element or open a comment.
pub(super) fn json_for_page(value: &impl Serialize) -> String {
    to_json(value).replace('<', "\\u003c")
}
