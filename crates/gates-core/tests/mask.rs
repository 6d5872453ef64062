//! Which values of the environment are hidden.

use gates_core::Mask;

fn shown(name: &str, value: &str, printed: &str) -> String {
    Mask::default().environment([(name.into(), value.into())]).apply(printed)
}

#[test]
fn a_secret_is_hidden_whole_or_printed_alone() {
    const SECRET: &str = "q7xk2m9fz4w8r1vb";
    for (name, shape) in [
        ("MYSQL_PWD", "%"),
        ("dbpwd", "%"),
        ("ADMIN_PW", "%"),
        ("SLACK_WEBHOOK_URL", "https://chat.invalid/T01/%"),
        ("DEPLOY_HOOK", "https://ci.invalid/build/%"),
        ("ALERTS", "https://chat.invalid/api/webhooks/12/%"),
        ("SENTRY_DSN", "https://%@errors.invalid/4"),
        ("REMOTE", "https://%@git.invalid/shop.git"),
        ("REMOTE", "https://%:x-oauth-basic@git.invalid/shop.git"),
        ("BROKERS", "amqp://a:%@one.invalid,amqp://a:another@two.invalid"),
        ("DB", "shop:%@tcp(db.invalid)/shop"),
        ("DB", "Server=db.invalid;User Id=shop;Pwd=%;"),
        ("DB", "host=db.invalid password='%'"),
        ("STORAGE", "AccountName=shop;AccountKey=%"),
        ("FEED", "https://feed.invalid/v1?page=2&api_key=%"),
        ("JAVA_OPTS", "-Xmx1g -Ddb.password=%"),
    ] {
        let value = shape.replace('%', SECRET);
        assert!(!shown(name, &value, &value).contains(SECRET), "{name}={shape}");
        assert_eq!(shown(name, &value, SECRET), "***", "{name}={shape}");
    }
}

#[test]
fn ordinary_values_stay() {
    for (name, value) in [
        ("PWD", "/srv/shop"),
        ("OLDPWD", "/srv/shop"),
        ("DATABASE_URL", "postgres://postgres@localhost/shop"),
        ("REMOTE", "git@git.invalid:team/shop.git"),
        ("SITE", "https://shop.invalid/cart?page=checkout"),
    ] {
        assert_eq!(shown(name, value, value), value, "{name}");
    }
}
