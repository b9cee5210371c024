import asyncio

from webcrawl.web.rounds import Rounds


def test_questions_of_one_moment_share_a_round_which_outlives_an_asker_and_is_not_remembered(db):
    asked = []

    def answer(questions):
        asked.append(questions)
        return {one: (one, len(asked)) for one in questions}

    async def ask():
        rounds = Rounds(answer)
        leaver, *others = (asyncio.create_task(rounds.ask(question)) for question in "aabb")
        await asyncio.sleep(0)
        leaver.cancel()
        return [*await asyncio.gather(*others), await rounds.ask("a")]

    assert asyncio.run(ask()) == [("a", 1), ("b", 1), ("b", 1), ("a", 2)]
    assert asked == [{"a", "b"}, {"a"}]
