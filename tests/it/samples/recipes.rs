//! docs/recipes.md. Each recipe passes in a healthy project, shows its sample in a broken one, and passes once mended.

use super::page::Page;
use super::shop::{Shop, Told};
use crate::support::*;

const GENERATOR: &str = r#"sed 's/.*/& = "&"/' codes.txt > shop/codes.py"#;

#[test]
fn every_recipe_works_as_the_page_says() {
    let mut page = Page::open("docs/recipes.md");
    behind_upstream(&mut page);
    dependencies(&mut page, "attention");
    dependencies(&mut page, "fail");
    dead_links(&mut page);
    generated_code(&mut page);
    weekly_review(&mut page);
    page.finish();
}

/// A project whose only routine is the page's next one.
fn shop_with_recipe(page: &mut Page) -> Shop {
    let shop = Shop::new();
    shop.repo.registry(&[page.take("json")]);
    shop.push();
    shop
}

fn last_status(shop: &Shop) -> String {
    let rows = Json::parse(&shop.shell("routines status --json").run());
    rows.items()[0].at("status").into()
}

fn status_of_a_run(shop: &Shop) -> String {
    shop.types("routines run");
    last_status(shop)
}

fn behind_upstream(page: &mut Page) {
    let shop = shop_with_recipe(page);
    assert_eq!(status_of_a_run(&shop), "ok");

    shop.elsewhere("../colleague", "git push -q");
    let refs = shop.types("git --no-pager show-ref");
    page.plays(&shop);
    assert_eq!(last_status(&shop), "attention");
    assert_eq!(shop.types("git --no-pager show-ref"), refs);
    shop.types("git fetch -q");
    assert_eq!(status_of_a_run(&shop), "attention");

    shop.types("git merge -q origin/main");
    assert_eq!(status_of_a_run(&shop), "ok");
    shop.types("git commit -q --allow-empty -m ahead");
    assert_eq!(status_of_a_run(&shop), "ok");
    shop.types("git remote set-url origin ../gone");
    assert_eq!(status_of_a_run(&shop), "fail");
}

/// Both npm recipes: an old version gives `status`, and an update is noticed without waiting for the cadence.
fn dependencies(page: &mut Page, status: &str) {
    let shop = shop_with_recipe(page);
    let install = |version: &str| {
        for file in [
            "package.json",
            "package-lock.json",
            "node_modules/.package-lock.json",
        ] {
            shop.repo
                .write(file, format!(r#"{{"minimist": "{version}"}}"#));
        }
    };
    install("1.2.5");
    page.plays(&shop);
    assert_eq!(last_status(&shop), status);

    install("1.2.8");
    shop.types("routines run --due");
    assert_eq!(last_status(&shop), "ok");
}

fn dead_links(page: &mut Page) {
    let shop = shop_with_recipe(page);
    assert_eq!(status_of_a_run(&shop), "ok");
    shop.types("git mv docs/setup.md docs/install.md");
    page.plays(&shop);
    assert_eq!(last_status(&shop), "attention");
    shop.types("git mv docs/install.md docs/setup.md");
    assert_eq!(status_of_a_run(&shop), "ok");
}

fn generated_code(page: &mut Page) {
    let shop = shop_with_recipe(page);
    shop.repo.write("scripts/generate.sh", GENERATOR);
    shop.repo.write("codes.txt", "EUR\n");
    shop.types("sh scripts/generate.sh");
    shop.push();
    let doctor = shop.shell("routines doctor").finish().stdout;
    if !doctor.contains("confinement: on") {
        assert_eq!(status_of_a_run(&shop), "skipped");
        page.take("console");
        return;
    }
    assert_eq!(status_of_a_run(&shop), "ok");

    shop.repo.write("codes.txt", "EUR\nUSD\n");
    page.plays(&shop);
    assert_eq!(last_status(&shop), "attention");
    assert_eq!(shop.repo.read("shop/codes.py"), "EUR = \"EUR\"\n");

    shop.types("sh scripts/generate.sh");
    assert_eq!(status_of_a_run(&shop), "ok");
}

fn weekly_review(page: &mut Page) {
    let shop = Shop::new();
    shop.repo.write("docs/routines.json", page.take("json"));
    shop.at(1, "12:00");
    page.plays(&shop);
    assert_eq!(shop.start("friday"), Told::default());

    shop.at(4, "09:30");
    let fire = shop.start("monday").model;
    page.shows(&fire);
    assert_eq!(shop.start("another"), Told::default());
    // It outlives the seven days of a task.
    shop.at(18, "09:30");
    has(
        &shop.start("later").model,
        &[r#"coalescedCount="2" stale="false""#],
    );
}
