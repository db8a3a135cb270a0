//! Where a provider is, the key that it takes, and the HTTP client that reaches it.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder, Url};

use super::ModelAccess;
use super::access::header_value;
use super::wire::Api;
use crate::support::error::Problem;

/// A shorter key is a placeholder such as `EMPTY`, and hiding it would garble replies.
const SHORTEST_SECRET: usize = 8;
const HIDDEN: &str = "[key]";

/// It has no `Debug`, so that the key cannot be printed by mistake.
pub struct Endpoint {
    pub base: Url,
    /// The variable that gave `base`, if the agent's settings did not.
    pub base_variable: Option<&'static str>,
    /// The variables that gave the key and the values of headers.
    pub secret_variables: Vec<String>,
    /// What those variables hold, longest first, since one may be part of another.
    secrets: Vec<String>,
    headers: HeaderMap,
    client: Client,
}

/// A provider's address, unless it is one that must not be used.
pub fn check_base_url(text: &str) -> Result<Url, Problem> {
    let remedy = "write it as in `http://127.0.0.1:8080/v1`";
    let url = Url::parse(text.trim()).map_err(|why| Problem::new(format!("the base URL is no URL: {why}"), remedy))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Problem::new("the base URL does not start with `http://` or `https://`", remedy));
    }
    if !url.username().is_empty() || url.password().is_some() {
        let remedy = "take it out, and name the variable that holds the key in `api_key_env`";
        return Err(Problem::new("the base URL holds a user or password, which the run would store", remedy));
    }
    Ok(url)
}

/// Whether providers take a key in this header.
pub fn is_key_header(name: &str) -> bool {
    ["authorization", "api-key", "x-api-key", "x-goog-api-key"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// The provider's own address, and the variables that its SDK reads for an address and a key.
fn usual(api: Api) -> (&'static str, &'static str, &'static str) {
    match api {
        Api::Anthropic => ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        Api::Chat | Api::Responses => ("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    }
}

/// The host and path of `address`, or of the provider's own. A local server's port changes from day to day, and is left out.
pub fn comparable_address(address: Option<&str>, api: Api) -> String {
    let address = address.unwrap_or(usual(api).0);
    let Ok(url) = Url::parse(address) else { return address.to_owned() };
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let host = if is_loopback(&url) {
        "localhost".to_owned()
    } else {
        format!("{}{port}", url.host_str().unwrap_or_default())
    };
    host + url.path().trim_end_matches('/')
}

/// The address that this machine's environment gives an agent that states none, as [`comparable_address`] spells it.
pub fn address_in_environment(access: &ModelAccess, api: Api) -> Option<String> {
    let address =
        std::env::var(usual(api).1).ok().filter(|address| access.base_url.is_none() && !address.trim().is_empty())?;
    Some(format!("http://{}", comparable_address(Some(address.trim()), api)))
}

impl Endpoint {
    /// `variable` looks a name up in the environment.
    pub fn of(access: &ModelAccess, api: Api, variable: impl Fn(&str) -> Option<String>) -> Result<Endpoint, Problem> {
        let variable = |name: &str| variable(name).map(|value| value.trim().to_owned()).filter(|text| !text.is_empty());
        let (hosted, usual_base, usual_key) = usual(api);
        let from_environment = variable(usual_base).filter(|_| access.base_url.is_none());
        let base_variable = from_environment.is_some().then_some(usual_base);
        let base = check_base_url(access.base_url.as_deref().or(from_environment.as_deref()).unwrap_or(hosted))
            .map_err(|problem| match base_variable {
                Some(name) => Problem::new(format!("`{name}`: {}", problem.cause), problem.remedy),
                None => problem,
            })?;
        let is_hosted = base.origin() == check_base_url(hosted)?.origin();

        // One provider's key is not sent to another just because it is in the environment.
        let has_own_key = access.headers.keys().chain(access.headers_env.keys()).any(|name| is_key_header(name));
        let takes_usual_key = !has_own_key && (is_hosted || base_variable.is_some() || is_loopback(&base));
        let name = access.api_key_env.as_deref().or(takes_usual_key.then_some(usual_key));
        let key = name.and_then(variable);
        if let Some(name) = name.filter(|_| key.is_none() && (is_hosted || access.api_key_env.is_some())) {
            let remedy = format!("get an API key from the provider and `export {name}=...`");
            return Err(Problem::new(format!("the variable `{name}` holds no API key"), remedy));
        }
        let mut secret_variables = Vec::from_iter(name.filter(|_| key.is_some()).map(str::to_owned));
        let mut headers = headers(api, key.as_deref()).ok_or_else(|| {
            let cause = format!("the key in `{}` holds a character that no key has", name.unwrap_or_default());
            Problem::new(cause, "copy the key again")
        })?;
        let mut secrets = Vec::from_iter(key);
        for (header, value) in &access.headers {
            set_header(&mut headers, header, value, "`headers`")?;
        }
        for (header, name) in &access.headers_env {
            let value = variable(name).ok_or_else(|| {
                let cause = format!("the variable `{name}` holds no value for the header `{header}`");
                Problem::new(cause, format!("`export {name}=...`, or take it out of `headers_env`"))
            })?;
            set_header(&mut headers, header, &value, &format!("`{name}`"))?;
            // A server that quotes `Bearer TOKEN` leaves out the first word.
            secrets.extend(value.split_once(' ').map(|(_, token)| token.trim().to_owned()));
            secrets.push(value);
            secret_variables.push(name.clone());
        }
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Endpoint { client: client(&base)?, base, base_variable, secret_variables, secrets, headers })
    }

    /// Where requests in the format of `api` go.
    pub fn url(&self, api: Api, query: Option<&str>) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{}", self.base.path().trim_end_matches('/'), api.path()));
        let queries: Vec<&str> = self.base.query().into_iter().chain(query).collect();
        url.set_query(Some(queries.join("&").as_str()).filter(|query| !query.is_empty()));
        url
    }

    /// A request with the key. Our own headers replace those of the same name in `more`, but lists of features add up.
    pub fn post(&self, url: Url, more: &HeaderMap, is_stream: bool) -> RequestBuilder {
        let mut request = self.client.post(url).headers(more.clone()).headers(self.headers.clone());
        for name in ["anthropic-beta", "openai-beta"].into_iter().filter(|name| self.headers.contains_key(*name)) {
            request = more.get_all(name).iter().fold(request, |request, features| request.header(name, features));
        }
        // llama.cpp hangs up after a stream without saying so, which would break the next request on that connection.
        if is_stream && self.base.scheme() == "http" { request.header(CONNECTION, "close") } else { request }
    }

    /// `text` without the secrets, whether plain or as JSON spells them.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| {
            let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
            text.replace(&escaped.replace('/', "\\/"), HIDDEN).replace(&escaped, HIDDEN).replace(secret, HIDDEN)
        })
    }
}

fn headers(api: Api, key: Option<&str>) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    let Some(key) = key else { return Some(headers) };
    let (name, value) = match api {
        Api::Anthropic => (HeaderName::from_static("x-api-key"), key.to_owned()),
        Api::Chat | Api::Responses => (AUTHORIZATION, format!("Bearer {key}")),
    };
    let mut value = header_value(&value)?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Some(headers)
}

/// `source` says where `value` came from.
fn set_header(headers: &mut HeaderMap, name: &str, value: &str, source: &str) -> Result<(), Problem> {
    let (name, mut value) = HeaderName::try_from(name).ok().zip(header_value(value)).ok_or_else(|| {
        Problem::new(
            format!("{source} gives the header `{name}` a character that cannot be sent"),
            "use one line of ASCII",
        )
    })?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

pub(super) fn client(base: &Url) -> Result<Client, Problem> {
    // It fails only when one is installed already, which serves as well.
    #[expect(deprecated, reason = "it lacks post-quantum key exchange, but its rival needs far more to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("blindrun/", env!("CARGO_PKG_VERSION")))
        // A redirect would carry the key elsewhere, and a hidden retry would spend unrecorded money.
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(Duration::from_secs(15))
        // Servers commonly hang up after 5 idle seconds, and a request that meets that has an unknown cost.
        .pool_idle_timeout(Duration::from_secs(4));
    if is_loopback(base) {
        builder = builder.no_proxy();
    }
    if is_loopback(base) && base.scheme() == "http" {
        // A local model must work on a machine that has no certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        let cause = format!("cannot set up HTTPS: {}", super::refusal::root_cause(&error));
        Problem::new(cause, "install the system's CA certificates, or name a file of them in `SSL_CERT_FILE`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(base_url: Option<&str>, environment: &[(&str, &str)]) -> Result<Endpoint, Problem> {
        let access = ModelAccess { base_url: base_url.map(str::to_owned), ..ModelAccess::default() };
        let variable = |name: &str| environment.iter().find(|(set, _)| *set == name).map(|(_, text)| text.to_string());
        Endpoint::of(&access, Api::Responses, variable)
    }

    #[test]
    fn the_usual_key_is_not_sent_to_another_provider() {
        let environment = [("OPENAI_API_KEY", "made-up-key")];
        assert!(endpoint(None, &environment).unwrap().headers.contains_key(AUTHORIZATION));
        assert!(
            !endpoint(Some("https://models.example/v1"), &environment).unwrap().headers.contains_key(AUTHORIZATION)
        );
    }

    #[test]
    fn only_the_hosted_service_insists_on_a_key() {
        assert!(endpoint(None, &[]).is_err_and(|problem| problem.cause.contains("OPENAI_API_KEY")));
        assert!(endpoint(Some("http://[::1]:8080/v1"), &[]).is_ok());
    }

    #[test]
    fn a_base_url_keeps_its_query_and_may_end_in_a_slash() {
        let url = endpoint(Some("http://localhost/v1/?v=2"), &[]).unwrap().url(Api::Responses, Some("beta=true"));
        assert_eq!(url.as_str(), "http://localhost/v1/responses?v=2&beta=true");
    }

    #[test]
    fn a_key_is_hidden_in_each_spelling_but_a_placeholder_is_left_alone() {
        let with = |key| endpoint(Some("http://localhost"), &[("OPENAI_API_KEY", key)]).unwrap();
        assert_eq!(with("made/up/key").redact(r"made/up/key made\/up\/key"), "[key] [key]");
        assert_eq!(with("none").redact("none found"), "none found");
    }
}
