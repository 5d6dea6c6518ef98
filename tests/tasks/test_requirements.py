import pytest

from loopwright.tasks.requirements import Requirements, command_of, requirements_in

CLEAN = "## Acceptance criteria\n- `$ make a`\n- B holds\n\n## Human checks\n- C is fine\n\n## Notes\n- D"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("## ", "#### ").replace("criteria", "CRITERIA:"),
        CLEAN.replace("## ", "##").replace("Human", "👀 Human"),
        CLEAN.replace("\n- ", "\n* [ ] "),
        CLEAN.replace("\n- ", "\n  1) "),
        CLEAN.replace("\n- ", "\n•\xa0"),
        CLEAN.replace("\n- ", "\n\n"),
        CLEAN.replace("B holds", "B\n  holds"),
        CLEAN.replace("- `$ make a`", "```sh\n# a comment\n$ make a\n```"),
        CLEAN.replace("## Acceptance criteria", "**Acceptance criteria:**").replace(
            "## Human checks", "Human checks:"
        ),
        CLEAN.replace("## Human checks", "Human checks\n---"),
        CLEAN.replace("Human checks", "Human checks (look and feel)"),
        "### Acceptance criteria\r\n\r\n```markdown\r\n- `$ make a`\r\n- B holds\r\n```\r\n\r\n"
        "### Human checks\n\n```Markdown\nC is fine\n```",
        CLEAN.replace("- C is", "### On a phone\n- C is"),
        *(
            CLEAN.replace("## Acceptance criteria", criteria).replace("## Human checks", checks)
            for criteria, checks in (
                ("## 受け入れ基準", "## 人による確認"),
                ("##\u3000受入条件\uff08必須\uff09", "**手動確認**\uff1a"),
                ("【完了条件】", "■ 目視確認"),
                ("## 受け入れ条件 / Acceptance Criteria", "## Human checks・手動テスト"),
                ("## 三、验收标准", "人工检查\uff1a"),
                ("## 2. 驗收條件", "## 手動驗證"),
            )
        ),
        CLEAN.replace("\n- ", "\n・"),
    ],
)
def test_sections_read_the_same_however_they_are_written(text):
    assert requirements_in(text) == Requirements(["`$ make a`", "B holds"], ["C is fine"])


@pytest.mark.parametrize(
    "text",
    [
        "### Acceptance criteria\n\n_No response_\n\n### Human checks\n\n- [ ]\n",
        "```\n## Acceptance criteria\n- `$ make b`\nPaths: a\n```",
        "````\n```\n## Acceptance criteria\n- `$ make b`\n````",
        "> ## Acceptance criteria\n> - quoted",
        "## 受け入れ基準\nなし\n## 验收标准的问题\n- $ 5 a month",
    ],
)
def test_what_asks_for_nothing(text):
    assert requirements_in(text) == Requirements()


@pytest.mark.parametrize(
    "text",
    [
        "Paths: src/a/**, `b.{c,h}`",
        "## Paths\n- src/a/**\n- b.{c,h}",
        "---\npaths: ['src/a/**', 'b.{c,h}']\n---",
        "---\ntitle: T\npaths:\n  - src/a/**\n  - b.{c,h}\n---\nThe task.",
    ],
)
def test_paths(text):
    assert requirements_in(text).paths == ["src/a/**", "b.{c,h}"]


@pytest.mark.parametrize(
    ("criterion", "command"),
    [
        ("`$ make a` passes", "make a"),
        ("`` $ echo `date` ``", "echo `date`"),
        ("`$HOME` is kept", None),
        ("Not `$ rm x`", None),
    ],
)
def test_only_a_criterion_that_starts_with_a_command_is_run(criterion, command):
    assert command_of(criterion) == command
