"""The MkDocs plugin: it connects this package's parts to the events of a build."""

import gc
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jinja2 import Environment
from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils import write_file
from mkdocs.utils.templates import TemplateContext

from tilebook.core.examples import all_scripts
from tilebook.core.records import Records
from tilebook.site import (
    downloads,
    glossary,
    hosted,
    installing,
    notebook_download,
    notebooks,
    search_index,
)
from tilebook.site.context import Context, log, release_html
from tilebook.site.example_pages import INDEX, example_pages
from tilebook.site.expand import expand
from tilebook.site.maths import render_maths
from tilebook.site.source_links import SourceIndex
from tilebook.site.translation import editions, interface
from tilebook.site.translation.catalogues import name_for
from tilebook.site.translation.translator import Edition, Translator

EXAMPLE_BOOST = 0.3  # in a search, a script's page comes after the chapters that teach from it


class BookConfig(base.Config):  # type: ignore[no-untyped-call]
    headline_gpu = config_options.Type(str)
    language = config_options.Choice(("en", editions.LANGUAGE), default="en")


def _with_examples(nav: object, pages: list[object]) -> object:
    """The navigation, with the entry for the index of examples grown into a section."""
    if isinstance(nav, list):
        return [_with_examples(item, pages) for item in nav]
    if isinstance(nav, dict):
        return {title: _with_examples(item, pages) for title, item in nav.items()}
    return [{"All examples": INDEX}, *pages] if nav == INDEX else nav


class BookPlugin(BasePlugin[BookConfig]):  # type: ignore[no-untyped-call]
    edition: Edition | None = None  # None for the English
    preview: editions.Preview | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """MkDocs keeps a plugin that has this from one rebuild to the next."""

    def on_serve(self, server: LiveReloadServer, /, *, config: MkDocsConfig, **_: object) -> None:
        if not self.edition:
            self.preview = editions.Preview(server, Path(config.config_file_path))

    def on_config(self, config: MkDocsConfig) -> None:
        self.say: Callable[[str], str] = str
        if self.config.language != "en":
            self.edition = Edition(editions.folder(Path(config.docs_dir), self.config.language))
            self.frame = self.edition.translator(interface.CATALOGUE)
            self.say = self.frame.phrase
            interface.configure(config, self.frame)
        if self.preview:
            self.preview.stale = True

    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        gc.disable()  # a build keeps nearly all that it makes, so collecting is wasted

    def on_build_error(self, *, error: Exception) -> None:
        gc.enable()

    @event_priority(50)  # before mkdocs-jupyter looks through the files
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        self.docs = Path(config.docs_dir)
        self.index = SourceIndex.load(Records(self.docs / "recorded").source_index)
        scripts = all_scripts(self.docs / "examples")
        generated: dict[str, str | bytes] = {}
        generated.update(example_pages(self.docs, scripts, self.config.headline_gpu))
        self.explorers = hosted.start_drawing(self.docs)
        generated.update(dict.fromkeys(hosted.recorded(self.docs), ""))  # on_env fills them in
        for bare in [file for file in files if downloads.is_source(file.src_uri)]:
            files.remove(bare)
        generated.update(downloads.all_downloads(self.docs / "examples", scripts))
        if self.edition:
            generated["assets/translated.js"] = interface.site_words(self.docs, self.frame)
        for name, content in generated.items():
            if replaced := files.get_file_from_path(name):
                files.remove(replaced)
            files.append(File.generated(config, name, content=content))
        pages: list[object] = [{script.name: f"examples/{script.name}.md"} for script in scripts]
        config["nav"] = _with_examples(config.nav, pages)
        if self.edition:
            config["nav"] = interface.navigation(config.nav, self.frame)
        installing.publish(files, config)
        return files

    def _translator(self, page: Page) -> Translator | None:
        return self.edition.translator(name_for(page.file.src_uri)) if self.edition else None

    def _markdown(self, markdown: str, page: Page, anchors: bool = True) -> str:
        path = page.file.src_uri
        context = Context(self.docs, path, self.config.headline_gpu, self.config.language)
        if not (translator := self._translator(page)):
            return self.index.link(expand(markdown, context), path)
        if page.file.generated_by:
            markdown = translator.generated_page(markdown)
        else:
            markdown = translator.page(markdown, anchors)
        return self.index.link(expand(markdown, context, translator.value), path, self.frame.label)

    def on_page_markdown(
        self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> str:
        if "title" in page.meta:
            page.meta["title"] = self.say(page.meta["title"])
        return markdown if page.file.src_uri.endswith(".ipynb") else self._markdown(markdown, page)

    def on_page_content(
        self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files
    ) -> str:
        def render_cell(markdown: str) -> str:
            page.markdown = self._markdown(markdown, page)
            toc = page.toc
            Page.render(page, config, files)  # MkDocs's own, which also checks the links
            page.toc = toc
            return page.content or ""

        if page.file.src_uri.endswith(".ipynb"):
            label = self.frame.label if self.edition else str
            html = notebooks.restyle(html, self.docs / page.file.src_uri, render_cell, label)
            if self.edition:
                interface.retitle_contents(page, html)
        try:
            html = render_maths(html)
        except Exception as error:  # latex2mathml's exceptions share no other base
            log.warning(f"{page.file.src_uri}: cannot render maths: {error!r}")
        entries = files.get_file_from_path(glossary.PAGE)
        if entries and entries is not page.file:
            url = entries.url_relative_to(page.file)
            html = glossary.with_tooltips(
                html, glossary.terms(self.docs), url, self.config.language
            )
        translator = self._translator(page)
        return release_html(html, translator.html if translator else str)

    def on_env(self, env: Environment, /, *, config: MkDocsConfig, files: Files) -> None:
        env.globals["say"] = self.say
        for name, html in self.explorers.result().items():
            if self.edition:
                html = interface.explorer(html, self.edition.translator("explorers"))
            files.src_uris[name].content_string = hosted.with_switch(
                html, name, self.config.language
            )

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        self.files = files
        self.order = {page.url: place for place, page in enumerate(nav.pages)}
        self.searched: list[tuple[Page, float]] = []

    @event_priority(50)  # before Material's search, which is told to leave the page alone
    def on_page_context(
        self, context: TemplateContext, /, *, page: Page, config: MkDocsConfig, **_: object
    ) -> None:
        if self.edition:  # so that both editions remember one choice of theme
            config.extra["scope"] = f"{context['base_url']}/.."
            context["catalogue"] = f"{name_for(page.file.src_uri)}.po"  # type: ignore[typeddict-unknown-key]
        options = page.meta.get("search", {})
        if not options.get("exclude"):
            usual = EXAMPLE_BOOST if page.file.src_uri.startswith("examples/") else 1
            self.searched.append((page, options.get("boost", usual)))
        page.meta["search"] = {"exclude": True}

    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> None:
        if page.file.src_uri.endswith(".ipynb"):
            expanded = partial(self._markdown, page=page, anchors=False)
            notebook_download.write(page, expanded, self.files, config, self.say)

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        index = search_index.SearchIndex()
        self.searched.sort(key=lambda each: self.order.get(each[0].url, len(self.order)))
        for page, boost in self.searched:
            index.add(page.url, str(page.title), page.content or "", boost)
        write_file(index.as_json().encode(), str(Path(config.site_dir, search_index.PATH)))
        gc.enable()
