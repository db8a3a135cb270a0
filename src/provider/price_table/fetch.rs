//! Downloads a price table. Only `blindrun prices fetch` does.

use std::path::Path;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::LOCATION;

use super::PriceTable;
use crate::files::input;
use crate::provider::endpoint::client;
use crate::provider::refusal::root_cause;
use crate::support::error::Problem;

pub const USUAL_URL: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const MOST_BYTES: usize = 128 << 20;
const TIMEOUT: Duration = Duration::from_secs(120);

/// The text at `url`, once it has been read as a table, and the number of models in it.
pub async fn download(url: &Url) -> Result<(String, usize), Problem> {
    let origin = Path::new(url.as_str());
    let refuse = |cause: String, remedy: &str| Problem::new(cause, remedy).in_file(origin);
    let unreached = |error: reqwest::Error| {
        let remedy = "check the address and the network, or get the file another way and name it in `price_table`";
        refuse(format!("cannot download it: {}", root_cause(&error)), remedy)
    };
    let mut response = client(url)?.get(url.clone()).timeout(TIMEOUT).send().await.map_err(unreached)?;
    if !response.status().is_success() {
        let moved = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
        let remedy = moved.map_or("check the address".to_owned(), |to| format!("if you trust it, pass `--from {to}`"));
        return Err(refuse(format!("the server answered {}", response.status()), &remedy));
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreached)? {
        bytes.extend(chunk);
        if bytes.len() > MOST_BYTES {
            return Err(refuse(format!("it is over {} MiB", MOST_BYTES >> 20), "check the address"));
        }
    }
    let text = input::decode(&bytes, origin)?;
    let table = PriceTable::parse(&text, origin).map_err(|problem| refuse(problem.cause, "check the address"))?;
    let models = table.models().count();
    Ok((text, models))
}
