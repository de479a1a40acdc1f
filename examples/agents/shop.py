"""What the shop sells, what its customers ask, and what its help pages say."""

import random
import re
from collections.abc import Sequence
from typing import NamedTuple

from langchain_core.messages import BaseMessage

PRODUCTS = (
    "trail shoes", "rain jacket", "two-person tent", "head torch", "camping stove", "down sleeping bag",
    "30-litre pack", "merino base layer", "water filter", "climbing harness", "walking poles", "GPS watch",
)  # fmt: skip
CITIES = ("Leeds", "Lyon", "Porto", "Graz", "Malmö", "Kraków", "Utrecht", "Turin", "Osaka", "Denver")


class Topic(NamedTuple):
    cue: str  # the words by which the scripted models know it
    hard: bool
    questions: tuple[str, ...]
    answer: str


TOPICS = (
    Topic(
        "deliver|ship",
        False,
        ("Do you deliver to {city}?", "How long would shipping the {product} to {city} take?"),
        "Yes. Standard delivery takes two to four working days and is free above $60. Order before 2 pm and the "
        "{product} leaves the warehouse the same day.",
    ),
    Topic(
        "size|fit",
        False,
        ("I'm between sizes. Which should I pick for the {product}?", "Does the {product} fit small?"),
        "Most people take the larger size in the {product}. If it turns out wrong, the first exchange is free.",
    ),
    Topic(
        "return|send back",
        False,
        ("Can I return the {product} if I've opened the box?", "How long do I have to send back the {product}?"),
        "You have 30 days from delivery, opened or not, as long as the {product} hasn't been used outdoors. Print a "
        "label under **Orders > Return an item**.",
    ),
    Topic(
        "password|log in",
        False,
        ("I can't log in and the reset email never comes.", "How do I change my password?"),
        "Open **Account > Security** and choose *Send a new link*. It works for 15 minutes, and may land in spam.",
    ),
    Topic(
        "退货",
        False,
        ("请问买了之后多久可以退货？",),
        "收货后三十天内都可以退货，商品未在户外使用即可。退款会在五个工作日内到账。",
    ),
    Topic(
        "envío",
        False,
        ("¿Cuánto cuesta el envío a {city}?",),
        "El envío estándar cuesta 4,90 $ y es gratuito a partir de 60 $. Suele tardar entre dos y cuatro días.",
    ),
    Topic(
        "charged|invoice",
        True,
        (
            "I was charged twice for order {order}, and the invoice shows a different total again. What happened?",
            "The invoice for order {order} has VAT on it, but we're a registered business in {city}.",
        ),
        "I can see why that looks wrong. There are two separate things here:\n\n1. **The first amount is only a "
        "hold.** Your bank placed it when the card was checked, and it lapses within five working days.\n2. **The "
        "invoice was issued before your details were confirmed**, so it used the consumer rate.\n\nI've asked billing "
        "to reissue the invoice and return the difference to the same card. If the hold is still there next week, "
        "reply here and we'll send your bank a release letter.",
    ),
    Topic(
        "warranty|leak|broke",
        True,
        (
            "My {product} broke on its third trip. Is that covered by the warranty, even though it was a gift?",
            "The {product} I bought 14 months ago has started to leak. What are my options in {city}?",
        ),
        "That is covered: the {product} has a two-year warranty against faults in materials and making, and it passes "
        "to whoever owns it.\n\n| Option | Takes | Cost |\n|---|---|---|\n| Repair | about 10 days | free |\n| "
        "Replacement | 3 days | free |\n| Shop credit | at once | full price back |\n\nSend a photo of the fault and "
        "tell me which you'd like, and I'll book the collection.",
    ),
    Topic(
        "customs|duty",
        True,
        ("Order {order} is held at customs in {city} and they want duty that I thought I'd already paid.",),
        "You did pay the duty at checkout, so please don't pay it again. The carrier is missing the prepaid reference, "
        "which sometimes drops off when a parcel changes hands at the border. I have sent it to them with the "
        "invoice. Parcels are usually released within two working days of that, and we cover any storage fee.",
    ),
)
FOLLOW_UPS = ("Thanks. Can you email me that?", "And if I'm away that week?", "Great, that's all I needed.")
ORDER_QUESTIONS = (
    "Where is order {order}?",
    "Has my {product} shipped yet? It's order {order}.",
    "Order {order} was due yesterday in {city}. Any news?",
    "Will order {order} arrive before the weekend?",
)
REFUND_REQUESTS = (
    "Please refund order {order}: the {product} arrived damaged. It was ${amount}.",
    "I sent back the {product} from order {order} two weeks ago and still haven't got my ${amount}.",
    "Order {order} never reached {city}. I'd like the ${amount} back.",
)
RESEARCH_REQUESTS = (
    "Compare our {product} with what rivals sell in {city}.",
    "Why did returns of the {product} rise last quarter?",
    "Should we stock more of the {product} in {city} for spring?",
)


def fill(template: str, rng: random.Random) -> str:
    return template.format(
        product=rng.choice(PRODUCTS),
        city=rng.choice(CITIES),
        order=rng.randrange(10_000, 99_999),
        amount=rng.choice((18, 24, 35, 49, 79, 120, 185, 240, 420)),
    )


def question(messages: Sequence[BaseMessage]) -> str:
    return next(message.text for message in reversed(messages) if message.type == "human")


def topic_of(text: str) -> Topic | None:
    return next((topic for topic in TOPICS if re.search(topic.cue, text, re.IGNORECASE)), None)


def product_in(text: str) -> str:
    return next((product for product in PRODUCTS if product in text), "item")


def order_in(text: str) -> int:
    return int(found[0]) if (found := re.search(r"\d{5}", text)) else 10_000
