//! The exchange that the README opens with, in a project that only `init` has set up.

use super::page::Page;
use super::shop::{RIGHT, Shop, Told, WRONG};

#[test]
fn the_readme_shows_what_the_agent_and_the_person_are_told() {
    let mut page = Page::open("README.md");
    let shop = Shop::new();
    let set_up = shop.types("routines init");
    assert_eq!(shop.start("s"), Told::default());

    shop.at(4, "09:10");
    shop.repo.write("shop/cart.py", WRONG);
    shop.event("stop", "s");
    let told = shop.event("prompt", "s");
    page.shows(&told.model);
    page.shows(&told.person);
    assert_eq!(shop.event("prompt", "s"), Told::default());

    shop.at(4, "09:20");
    shop.repo.write("shop/cart.py", RIGHT);
    shop.event("stop", "s");
    page.shows(&shop.event("prompt", "s").model);

    // `manual::every_command_in_the_readme_runs` runs the `sh` blocks.
    page.take("sh");
    page.take("sh");
    page.shows(&set_up);

    shop.repo.write("docs/routines.json", page.take("json"));
    shop.shell("routines run --strict").run();
    page.take("sh");
    page.finish();
}
