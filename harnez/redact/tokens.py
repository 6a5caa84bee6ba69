"""Secrets that are known by their own form: the tokens that vendors issue."""

from __future__ import annotations

from harnez.redact.base import SecretPattern

# A token starts a word, which it also does after `\n`, `%20` or a colour code.
_START = r"(?a)(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\d\[]m))"


def _token(name: str, triggers: str, regex: str, sample: str) -> SecretPattern:
    """Make a pattern whose triggers are in the token's own letter case."""
    secret = regex if "(?P<secret>" in regex else f"(?P<secret>{regex})"
    return SecretPattern(name, triggers, _START + secret, sample)


# fmt: off
TOKEN_PATTERNS = (
    _token("AWS access key id", "AKIA|ASIA|ABIA|ACCA",
           r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b", "AKIA<u16>"),
    _token("Amazon Bedrock key", "ABSK", r"ABSK[A-Za-z0-9+/]{60,}=*", "ABSK<110>"),
    _token("GitHub token", "ghp_|gho_|ghu_|ghs_|ghr_", r"gh[pousr]_\w{20,}", "ghp_<36>"),
    _token("GitHub fine-grained token", "github_pat_",
           r"github_pat_\w{22,}", "github_pat_<22>_<59>"),
    _token("GitLab token", "glpat-|gldt-|glrt-|glptt-|glcbt-",
           r"gl(?:pat|dt|rt|ptt|cbt)-[\w.-]{20,}", "glpat-<20>"),
    _token("Anthropic key", "sk-ant-", r"sk-ant-[\w-]{20,}", "sk-ant-api03-<93>"),
    _token("OpenAI project key", "sk-proj-|sk-svcacct-|sk-admin-",
           r"sk-(?:proj|svcacct|admin)-[\w-]{20,}", "sk-proj-<80>"),
    _token("OpenAI, OpenRouter, DeepSeek key", "sk-", r"sk-(?:or-v1-)?[A-Za-z0-9]{20,}", "sk-<48>"),
    _token("Google API key", "AIza", r"AIza[\w-]{30,}", "AIza<35>"),
    _token("Google OAuth token", "ya29.", r"ya29\.[\w.-]{20,}", "ya29.<80>"),
    _token("Google client secret", "GOCSPX-", r"GOCSPX-[\w-]{20,}", "GOCSPX-<28>"),
    _token("Azure client secret", "Q~", r"[\w.~-]{3}\dQ~[\w.~-]{31,}", "abc8Q~<34>"),
    _token("Slack token", "xox|xapp-", r"(?:xox[abeoprs]|xapp)-[\w-]{10,}", "xoxb-<d12>-<24>"),
    _token("Slack webhook", "hooks.slack.com/",
           r"hooks\.slack\.com/\w+/(?P<secret>[\w/]{20,})",
           "https://hooks.slack.com/services/T<u8>/B<u8>/<24>"),
    _token("Discord webhook", "/api/webhooks/",
           r"api/webhooks/\d+/(?P<secret>[\w-]{30,})",
           "https://discord.com/api/webhooks/1234/<68>"),
    _token("Telegram bot token", ":AA",
           r"(?:bot)?\d{8,10}:(?P<secret>AA[\w-]{30,})", "bot123456789:AA<33>"),
    _token("Stripe key", "k_live_|k_test_",
           r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}", "sk_live_<24>"),
    _token("Stripe webhook secret", "whsec_", r"whsec_[A-Za-z0-9+/]{24,}=*", "whsec_<32>"),
    _token("Square token", "sq0", r"sq0(?:atp|csp)-[\w-]{22,}", "sq0atp-<22>"),
    _token("Shopify token", "shpat_|shpca_|shppa_|shpss_",
           r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}", "shpat_<x32>"),
    _token("SendGrid key", "SG.", r"SG\.[\w-]{16,64}\.[\w-]{16,}", "SG.<22>.<43>"),
    _token("Twilio key", "SK", r"SK[0-9a-f]{32}\b", "SK<x32>"),
    _token("Mailchimp key", "-us1|-us2|-us3|-us4|-us5|-us6|-us7|-us8|-us9",
           r"[0-9a-f]{32}-us\d\d?\b", "<x32>-us14"),
    _token("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}", "npm_<36>"),
    _token("PyPI token", "pypi-Ag", r"pypi-Ag[\w-]{30,}", "pypi-Ag<80>"),
    _token("RubyGems key", "rubygems_", r"rubygems_[0-9a-f]{48}", "rubygems_<x48>"),
    _token("Docker Hub token", "dckr_", r"dckr_[po]at_[\w-]{20,}", "dckr_pat_<27>"),
    _token("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}", "hf_<34>"),
    _token("Groq key", "gsk_", r"gsk_[A-Za-z0-9]{40,}", "gsk_<52>"),
    _token("xAI key", "xai-", r"xai-[A-Za-z0-9]{40,}", "xai-<80>"),
    _token("Perplexity key", "pplx-", r"pplx-[A-Za-z0-9]{40,}", "pplx-<48>"),
    _token("Replicate token", "r8_", r"r8_[A-Za-z0-9]{30,}", "r8_<37>"),
    _token("LangSmith key", "lsv2_", r"lsv2_(?:pt|sk)_\w{32,}", "lsv2_pt_<x32>_<x10>"),
    _token("DigitalOcean token", "_v1_", r"do[por]_v1_[0-9a-f]{64}", "dop_v1_<x64>"),
    _token("Databricks token", "dapi", r"dapi[0-9a-f]{32}", "dapi<x32>"),
    _token("Vault token", "hvs.|hvb.", r"hv[sb]\.[\w-]{24,}", "hvs.<90>"),
    _token("Terraform Cloud token", ".atlasv1.",
           r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}", "<14>.atlasv1.<67>"),
    _token("Pulumi token", "pul-", r"pul-[0-9a-f]{40}", "pul-<x40>"),
    _token("Doppler token", "dp.pt.|dp.st.|dp.sa.|dp.ct.",
           r"dp\.(?:pt|st|sa|ct)\.[\w.-]{40,}", "dp.pt.<43>"),
    _token("1Password service token", "ops_ey", r"ops_ey[\w+/-]{40,}=*", "ops_ey<120>"),
    _token("age key", "AGE-SECRET-", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}", "AGE-SECRET-KEY-1<u58>"),
    _token("Tailscale key", "tskey-", r"tskey-[\w-]{20,}", "tskey-auth-<12>-<32>"),
    _token("Fly.io token", "fm2_|fo1_", r"f(?:m2|o1)_[\w+/-]{40,}=*", "fm2_<100>"),
    _token("Netlify token", "nfp_", r"nfp_[A-Za-z0-9]{30,}", "nfp_<36>"),
    _token("Heroku key", "HRKU-", r"HRKU-[\w-]{30,}", "HRKU-<60>"),
    _token("Supabase key", "sbp_|sb_secret_",
           r"sb(?:p_[0-9a-f]{40}|_secret_[\w-]{20,})", "sbp_<x40>"),
    _token("PlanetScale token", "pscale_",
           r"pscale_(?:tkn|pw|oauth)_[\w.-]{30,}", "pscale_tkn_<43>"),
    _token("Grafana token", "glsa_|glc_", r"gl(?:sa|c)_[\w+/]{32,}=*", "glsa_<32>_<x8>"),
    _token("Sentry token", "sntry", r"sntry[su]_[\w+/=]{40,}", "sntryu_<x64>"),
    _token("New Relic key", "NRAK-", r"NRAK-[A-Z0-9]{27}", "NRAK-<u27>"),
    _token("SonarQube token", "squ_|sqp_|sqa_", r"sq[upa]_[0-9a-f]{40}", "squ_<x40>"),
    _token("Atlassian token", "ATATT|ATCTT", r"AT[AC]TT[\w=-]{40,}", "ATATT<180>"),
    _token("Linear key", "lin_api_", r"lin_api_[A-Za-z0-9]{30,}", "lin_api_<40>"),
    _token("Notion token", "ntn_", r"ntn_[A-Za-z0-9]{40,}", "ntn_<46>"),
    _token("Figma token", "figd_", r"figd_[\w-]{30,}", "figd_<40>"),
    _token("Postman key", "PMAK-", r"PMAK-[0-9a-f-]{50,}", "PMAK-<x24>-<x34>"),
    _token("JSON Web Token", "eyJ", r"eyJ[\w-]{14,}+(?:\.[\w-]++){0,4}", "eyJ<20>.eyJ<40>.<43>"),
    _token("Private key in base64", "LS0tLS1CRUdJTi",
           r"LS0tLS1CRUdJTi(?!BDRVJU|BQVUJM)[A-Za-z0-9+/]{40,}=*", "LS0tLS1CRUdJTiBSU0Eg<120>"),
)
# fmt: on
