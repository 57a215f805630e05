"""Token-shaped strings are built at run time, so that no secret scanner trips on this file."""

import base64
import json
import random
import string
import uuid

import pytest

from sayso.governance.masking import is_secret_name, looks_secret, mask


def jumble(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def hexadecimal(length):
    return jumble(length, "0123456789abcdef")


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def armoured(body, label="RSA PRIVATE" + " KEY"):
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----"


TOKENS = [
    ("Sayso key", f"sayso_{hexadecimal(32)}_{jumble(43)}"),
    ("Sayso key", "sayso_access_" + jumble(43)),
    ("GitHub token", "ghp_" + jumble(36)),
    ("GitHub token", f"github_pat_{jumble(22)}_{jumble(59)}"),
    ("GitLab token", "glpat-" + jumble(20)),
    ("Anthropic key", f"sk-ant-api03-{jumble(40)}_{jumble(50)}-AA"),
    ("OpenAI key", "sk-proj-" + jumble(120)),
    ("API key", "sk-" + jumble(48)),
    ("Stripe key", "sk_live_" + jumble(24)),
    ("AWS key", "AKIA" + jumble(16, string.ascii_uppercase)),
    ("Google key", "AIza" + jumble(35)),
    ("Slack token", f"xoxb-{jumble(11, string.digits)}-{jumble(24)}"),
    ("Hugging Face token", "hf_" + jumble(34)),
    ("Telegram token", f"{jumble(9, string.digits)}:AA{jumble(33)}"),
    ("JWT", f"{encoded({'alg': 'HS256'})}.{encoded({'sub': 'nia'})}.{jumble(43)}"),
    ("private key", armoured(f"{jumble(64)}\n{jumble(63)}\n{jumble(6)}==")),
    ("private key", armoured(f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES,0A\n\n{jumble(64)}")),
    ("private key", armoured(f"{jumble(64)}\n{jumble(9)}").replace("\n", "\\n")),
    ("private key", armoured(f"{jumble(64)}\n{jumble(9)}").replace("\n", "\r\n> ")),
]
WORD = "Tr0ub" + "4dor!x"


@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
@pytest.mark.parametrize("around", ["{}", "Use {}.", 'API_KEY="{}"', "密钥是{}。", "a\\n{} b"])
def test_a_token_becomes_a_marker(kind, token, around):
    assert mask(around.format(token)) == (around.format(f"[masked {kind}]"), (kind,))


def test_a_key_cut_short_is_masked_and_the_prose_after_it_stays():
    start = armoured(f"{jumble(64)}\n{jumble(65)}").rpartition("\n")[0]
    assert mask(f"{start}\nand so on").text == "[masked private key]\nand so on"


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db.example:5432/main", WORD),
        ("postgres://app:{}@10.0.0.5/main", WORD),
        ("redis://:{}@cache", "p@ss:w0rd"),
        ("amqp://app:{}@queue/", "ab/" + jumble(12)),
        ("smtp://nia@mail.example:{}@smtp.example", WORD),
        ("curl -u nia:{} https://api.example", WORD),
        ("-H 'Authorization: Bearer {}'", jumble(30)),
        ('"authorization": "Basic {}"', jumble(18) + "=="),
        ("DB_PASSWORD={}\nDB_PORT=5432", "swordfish"),
        ("export PGPASSWORD='{}'", WORD),
        ("password: {}", "Summer2031"),
        ('db.connect(user="app", password="{}")', WORD),
        ('config["api_key"] = "{}"', hexadecimal(32)),
        ('\\"clientSecret\\": \\"{}\\"', jumble(24)),
        ("aws_secret_access_key = {}", f"{jumble(13)}/{jumble(7)}/{jumble(18)}"),
        ("Server=db;Pwd={};Encrypt=yes", WORD),
        ("https://api.example/v1?access_token={}&page=2", jumble(28)),
        ("mysql --password {} main", WORD),
        ("<password>{}</password>", WORD),
        ("The password for the staging database is {}.", WORD),
        ("My API key is {}, keep it safe", jumble(26)),
        ("**Password:** `{}`", WORD),
        ("cache_key=password={}", WORD),
        ("DB_PASSWORD={} make", "k9(Lm)2&pq"),
        ('passphrase = "{}"', "lantern over 9 hills"),
    ],
)
def test_a_secret_is_known_by_what_stands_before_it(around, secret):
    text, (kind,) = mask(around.format(secret))
    assert text == around.format(f"[masked {kind}]")


INNOCENT = [
    f"Fixed in commit {hexadecimal(40)}",
    f"sha256:{hexadecimal(64)} and id {uuid.UUID(hexadecimal(32))}",
    f"cache_key = '{hexadecimal(32)}'; next_page_token = '{jumble(30)}'",
    f'"integrity": "sha512-{jumble(86)}=="',
    "ghp_" + "x" * 36,
    "OPENAI_API_KEY=sk-proj-your-key-goes-right-here",
    "task-queue-for-the-risk-assessment-service sk-learn-compatible-estimators",
    "postgres://app:${DB_PASSWORD}@db postgres://user:password@host http://localhost:80/@nia",
    "ssh://git@host.example:team/repo@main docker://alpine:3.8@sha256:abc http://a:80?to=n@b.example",
    "Authorization: Bearer <token>, Authorization: Bearer $TOKEN, Bearer authentication",
    'api_key = os.environ["API_KEY"]; password = get_password2(); token = self.token2',
    "private_key: Ed25519PrivateKey, password: SecretStr, secret = sha256_digest",
    "* `passphrase`: {string | Buffer} The passphrase to use.",
    'password = "changeme"; API_KEY=YOUR_API_KEY; secret: ${{ secrets.DEPLOY }}',
    "The password is stored in 1Password. The secret is patience. The token is 32-byte.",
    "max_tokens=4096000 password_min_length=12345678 PWD=/home/nia/app2",
    armoured("..."),
    armoured(jumble(64), "PUBLIC KEY"),
]


@pytest.mark.parametrize("text", INNOCENT)
def test_what_is_no_secret_stays(text):
    assert mask(text) == (text, ())


def test_masking_twice_changes_nothing_more():
    chance = random.Random(1)
    pieces = [token for _, token in TOKENS] + [WORD, "password", "token", "Bearer ", "://a:", "@h"]
    pieces += [*" =:\"'`[]{}\n", " is ", "Authorization: ", "[masked password]", "--", "="]
    for _ in range(2_000):
        once = mask("".join(chance.choices(pieces, k=chance.randint(1, 9)))).text
        assert mask(once) == (once, ())


def test_names_of_secrets():
    secret = ["db_password", "apiKey", "X-Api-Key", "GITHUB_TOKEN", "client secret", "smtp.pass"]
    plain = ["password_policy", "primary_key", "public_key", "max_tokens", "page_token", "key", ""]
    assert [name for name in secret + plain if is_secret_name(name)] == secret


def test_values_that_are_secrets():
    secret = [WORD, "hunter" + "22", jumble(32), hexadecimal(40), "lantern-over-nine-hills"]
    plain = ["rotated monthly", "unknown", "$DB_PASSWORD", "op://team/db/password", "2031-01-04"]
    plain += ["", "[masked password]", "prod-db-credentials", "~/.ssh/id_ed25519", "1Password"]
    assert [value for value in secret + plain if looks_secret(value)] == secret


def test_a_keys_prefix_deep_inside_encoded_data_is_chance():
    data = base64.urlsafe_b64encode(random.Random(1).randbytes(300)).decode()
    token = "hf_" + jumble(34)
    assert mask(f"{data}-{token}{data}").kinds == ()
    for before in f"{data} ", f"{data}/", "deploy-" * 30, f"{hexadecimal(128)}_":
        assert token not in mask(before + token).text
