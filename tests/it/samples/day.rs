//! docs/day.md, from morning to evening.

use super::page::Page;
use super::shop::{RIGHT, Shop, Told, WRONG};

#[test]
fn the_day_goes_as_the_page_says() {
    let mut page = Page::open("docs/day.md");
    let shop = Shop::new();
    shop.repo.write("docs/routines.json", page.take("json"));
    shop.repo
        .shell("git mv docs/setup.md docs/install.md")
        .run();
    shop.push();

    a_finding_is_told_and_snoozed(&mut page, &shop);
    the_gate_continues_a_turn(&mut page, &shop);
    a_prompt_comes_back(&mut page, &shop);
    a_fork_is_held(&mut page, &shop);
    a_finding_grows_old(&mut page, &shop);
    page.finish();
}

fn a_finding_is_told_and_snoozed(page: &mut Page, shop: &Shop) {
    shop.at(4, "09:00");
    page.shows(&shop.start("morning").model);
    assert_eq!(shop.event("prompt", "morning"), Told::default());
    page.plays(shop);
    assert_eq!(shop.start("another"), Told::default());
}

fn the_gate_continues_a_turn(page: &mut Page, shop: &Shop) {
    shop.at(4, "10:30");
    shop.event("prompt", "morning");
    shop.repo.write("shop/cart.py", WRONG);
    let told = shop.event("stop --wait 120", "morning");
    page.shows(&told.model);
    page.shows(&told.person);

    shop.at(4, "10:40");
    shop.repo.write("shop/cart.py", RIGHT);
    assert_eq!(shop.event("stop --wait 120", "morning").model, "");
    page.shows(&shop.event("prompt", "morning").model);
}

fn a_prompt_comes_back(page: &mut Page, shop: &Shop) {
    shop.at(4, "11:00");
    page.plays(shop);
    shop.at(4, "13:00");
    page.shows(&shop.start("afternoon").model);
}

fn a_fork_is_held(page: &mut Page, shop: &Shop) {
    shop.at(4, "15:00");
    shop.elsewhere("../fork", "git push -q origin HEAD:refs/pull/7/head");
    page.plays(shop);
    page.shows(&shop.event("prompt", "afternoon").person);
    page.plays(shop);
    shop.repo.shell("git switch -q main").run();
}

fn a_finding_grows_old(page: &mut Page, shop: &Shop) {
    shop.at(4, "17:00");
    shop.repo
        .write("shop/cart.py", format!("import os\n\n\n{RIGHT}"));
    shop.types("routines run --due");
    shop.at(4, "17:30");
    page.plays(shop);
    shop.at(6, "09:00");
    page.shows(&shop.start("wednesday").model);
}
