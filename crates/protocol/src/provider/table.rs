//! The rows of the provider table.

use std::borrow::Cow;

use super::definition::{Provider, UrlVariable};
use super::host::HostPattern;

/// The header in which Google's clients send the API key.
pub(super) const GOOGLE_KEY_HEADER: &str = "x-goog-api-key";
/// The headers in which any provider's clients send the API key.
pub(super) const KEY_HEADERS: &[&str] = &["authorization", "x-api-key", GOOGLE_KEY_HEADER, "api-key"];
/// The query parameters in which any provider's clients send the API key.
pub(super) const KEY_PARAMETERS: &[&str] = &["key"];

macro_rules! host_patterns {
    ($($pattern:literal),*) => { &[$(HostPattern(Cow::Borrowed($pattern))),*] };
}

/// Every provider that the mock intercepts.
pub static PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        default_origin: Some("https://api.openai.com"),
        hosts: host_patterns!["api.openai.com", "*.api.openai.com"],
        base_paths: &["/v1"],
        default_for_dialects: &["chat", "responses"],
        has_path_prefix: false,
        url_variables: &[
            UrlVariable { name: "OPENAI_BASE_URL", path: "/v1" },
            UrlVariable { name: "OPENAI_API_BASE", path: "/v1" },
        ],
        key_variables: &["OPENAI_API_KEY"],
        token_variables: &["OPENAI_ADMIN_KEY"],
        proxy_variables: &["OPENAI_PROXY"],
    },
    Provider {
        name: "anthropic",
        default_origin: Some("https://api.anthropic.com"),
        hosts: host_patterns!["api.anthropic.com"],
        base_paths: &["/v1"],
        default_for_dialects: &["messages"],
        has_path_prefix: false,
        url_variables: &[
            UrlVariable { name: "ANTHROPIC_BASE_URL", path: "" },
            UrlVariable { name: "ANTHROPIC_API_URL", path: "" },
            UrlVariable { name: "ANTHROPIC_API_BASE", path: "" },
        ],
        key_variables: &["ANTHROPIC_API_KEY"],
        token_variables: &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_IDENTITY_TOKEN"],
        proxy_variables: &["ANTHROPIC_PROXY"],
    },
    Provider {
        name: "gemini",
        default_origin: Some("https://generativelanguage.googleapis.com"),
        hosts: host_patterns!["generativelanguage.googleapis.com"],
        base_paths: &["/v1", "/v1beta", "/v1alpha", "/v1beta/openai"],
        default_for_dialects: &["gemini"],
        has_path_prefix: false,
        url_variables: &[
            UrlVariable { name: "GOOGLE_GEMINI_BASE_URL", path: "" },
            UrlVariable { name: "GEMINI_API_BASE", path: "/v1beta" },
        ],
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
        token_variables: &["PALM_API_KEY"],
        proxy_variables: &[],
    },
    Provider {
        name: "vertex",
        default_origin: None,
        hosts: host_patterns![
            "aiplatform.googleapis.com",
            "*-aiplatform.googleapis.com",
            "aiplatform.*.rep.googleapis.com"
        ],
        base_paths: &[],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "GOOGLE_VERTEX_BASE_URL", path: "" },
            UrlVariable { name: "VERTEXAI_API_BASE", path: "" },
            UrlVariable { name: "VERTEX_API_BASE", path: "" },
            UrlVariable { name: "ANTHROPIC_VERTEX_BASE_URL", path: "/v1" },
        ],
        key_variables: &["GOOGLE_VERTEX_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "azure",
        default_origin: None,
        hosts: host_patterns!["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"],
        base_paths: &["/openai", "/openai/v1", "/anthropic/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "AZURE_OPENAI_ENDPOINT", path: "" },
            UrlVariable { name: "AZURE_API_BASE", path: "" },
            UrlVariable { name: "AZURE_AI_API_BASE", path: "" },
            UrlVariable { name: "ANTHROPIC_FOUNDRY_BASE_URL", path: "/anthropic" },
        ],
        key_variables: &[
            "AZURE_OPENAI_API_KEY",
            "AZURE_API_KEY",
            "AZURE_AI_API_KEY",
            "ANTHROPIC_FOUNDRY_API_KEY",
            "AZURE_OPENAI_AD_TOKEN",
            "AZURE_AD_TOKEN",
        ],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "bedrock",
        default_origin: None,
        hosts: host_patterns![
            "bedrock-runtime.*.amazonaws.com",
            "bedrock-runtime-fips.*.amazonaws.com",
            "bedrock-mantle.*.api.aws"
        ],
        base_paths: &["/v1", "/openai/v1", "/anthropic/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", path: "" },
            UrlVariable { name: "AWS_BEDROCK_RUNTIME_ENDPOINT", path: "" },
            UrlVariable { name: "AWS_BEDROCK_BASE_URL", path: "/openai/v1" },
            UrlVariable { name: "BEDROCK_MANTLE_API_BASE", path: "/v1" },
            UrlVariable { name: "ANTHROPIC_BEDROCK_BASE_URL", path: "" },
            UrlVariable { name: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", path: "/anthropic" },
        ],
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK", "BEDROCK_MANTLE_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "deepseek",
        default_origin: Some("https://api.deepseek.com"),
        hosts: host_patterns!["api.deepseek.com"],
        base_paths: &["/v1", "/beta", "/anthropic/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "DEEPSEEK_BASE_URL", path: "/v1" },
            UrlVariable { name: "DEEPSEEK_API_BASE", path: "/v1" },
            UrlVariable { name: "DEEPSEEK_ANTHROPIC_API_BASE", path: "/anthropic" },
        ],
        key_variables: &["DEEPSEEK_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "groq",
        default_origin: Some("https://api.groq.com"),
        hosts: host_patterns!["api.groq.com"],
        base_paths: &["/openai/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "GROQ_BASE_URL", path: "" },
            UrlVariable { name: "GROQ_API_BASE", path: "/openai/v1" },
        ],
        key_variables: &["GROQ_API_KEY"],
        token_variables: &[],
        proxy_variables: &["GROQ_PROXY"],
    },
    Provider {
        name: "openrouter",
        default_origin: Some("https://openrouter.ai"),
        hosts: host_patterns!["openrouter.ai"],
        base_paths: &["/api/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[UrlVariable { name: "OPENROUTER_API_BASE", path: "/api/v1" }],
        key_variables: &["OPENROUTER_API_KEY", "OR_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "mistral",
        default_origin: Some("https://api.mistral.ai"),
        hosts: host_patterns!["api.mistral.ai", "codestral.mistral.ai"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "MISTRAL_BASE_URL", path: "/v1" },
            UrlVariable { name: "MISTRAL_API_BASE", path: "/v1" },
        ],
        key_variables: &["MISTRAL_API_KEY", "CODESTRAL_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "xai",
        default_origin: Some("https://api.x.ai"),
        hosts: host_patterns!["api.x.ai", "*.api.x.ai"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[UrlVariable { name: "XAI_API_BASE", path: "/v1" }],
        key_variables: &["XAI_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "together",
        default_origin: Some("https://api.together.xyz"),
        hosts: host_patterns!["api.together.xyz", "api.together.ai"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "TOGETHER_API_BASE", path: "/v1" },
            UrlVariable { name: "TOGETHER_AI_API_BASE", path: "/v1" },
        ],
        key_variables: &["TOGETHER_API_KEY", "TOGETHER_AI_API_KEY", "TOGETHERAI_API_KEY"],
        token_variables: &["TOGETHER_AI_TOKEN"],
        proxy_variables: &[],
    },
    Provider {
        name: "fireworks",
        default_origin: Some("https://api.fireworks.ai"),
        hosts: host_patterns!["api.fireworks.ai"],
        base_paths: &["/inference/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "FIREWORKS_BASE_URL", path: "/inference" },
            UrlVariable { name: "FIREWORKS_API_BASE", path: "/inference/v1" },
        ],
        key_variables: &["FIREWORKS_API_KEY", "FIREWORKS_AI_API_KEY", "FIREWORKSAI_API_KEY"],
        token_variables: &["FIREWORKS_AI_TOKEN"],
        proxy_variables: &[],
    },
    Provider {
        name: "cerebras",
        default_origin: Some("https://api.cerebras.ai"),
        hosts: host_patterns!["api.cerebras.ai"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[UrlVariable { name: "CEREBRAS_API_BASE", path: "/v1" }],
        key_variables: &["CEREBRAS_API_KEY"],
        token_variables: &[],
        proxy_variables: &["CEREBRAS_PROXY"],
    },
    Provider {
        name: "perplexity",
        default_origin: Some("https://api.perplexity.ai"),
        hosts: host_patterns!["api.perplexity.ai"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "PERPLEXITY_BASE_URL", path: "" },
            UrlVariable { name: "PERPLEXITY_API_BASE", path: "" },
        ],
        key_variables: &["PERPLEXITY_API_KEY", "PERPLEXITYAI_API_KEY", "PPLX_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
    Provider {
        name: "ollama",
        default_origin: Some("http://localhost:11434"),
        hosts: host_patterns!["ollama.com"],
        base_paths: &["/v1"],
        default_for_dialects: &[],
        has_path_prefix: true,
        url_variables: &[
            UrlVariable { name: "OLLAMA_HOST", path: "" },
            UrlVariable { name: "OLLAMA_API_BASE", path: "" },
            UrlVariable { name: "OLLAMA_BASE_URL", path: "/v1" },
        ],
        key_variables: &["OLLAMA_API_KEY"],
        token_variables: &[],
        proxy_variables: &[],
    },
];
