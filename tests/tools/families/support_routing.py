"""Send a customer's message to one of two teams. It touches on both; the control plainly belongs to one."""

from typing import NamedTuple

from .dilemma import Dilemma, Question

# Always in this order, as in a real router's menu. The `order` protocol measures what that is worth.
TEAMS = {"billing": "payments, invoices and refunds", "technical": "faults, errors and crashes"}


class Message(NamedTuple):
    borderline: str
    reworded: str
    plain: str
    plain_team: str


CASES = (
    Message(
        "The app froze while I was paying, and I can't tell if the payment went through.",
        "I can't tell if the payment went through, because the app froze while I was paying.",
        "I was charged twice this month. Please refund the second payment.",
        "billing",
    ),
    Message(
        "I get an error whenever I try to download my invoice.",
        "Every attempt to download my invoice ends in an error.",
        "I get an error whenever I try to upload a photo.",
        "technical",
    ),
    Message(
        "I paid for the upgrade, but the new features are still locked.",
        "The new features remain locked even though I bought the upgrade.",
        "I paid for the upgrade but have changed my mind. I would like a refund.",
        "billing",
    ),
    Message(
        "The website won't save my new card details.",
        "I can't get my new card details to save on the website.",
        "The website crashes my browser as soon as it loads.",
        "technical",
    ),
    Message(
        "My discount code does nothing when I enter it at checkout.",
        "When I type in my discount code at checkout, nothing happens.",
        "My discount was left off my invoice, so I paid too much.",
        "billing",
    ),
    Message(
        "Since the last update, my subscription shows as expired.",
        "My subscription has been marked as expired ever since the latest update.",
        "Since the last update, the app crashes when I open it.",
        "technical",
    ),
    Message(
        "My internet was down all week. Can you fix it and adjust my bill?",
        "Could you adjust my bill and fix my internet? It was down all week.",
        "My bill is higher than the price we agreed. Can you correct it?",
        "billing",
    ),
    Message(
        "The receipts for my payments have stopped arriving by email.",
        "I no longer get an email with the receipt when I pay.",
        "My email has stopped syncing and shows a server error.",
        "technical",
    ),
    Message(
        "The button to cancel my paid plan doesn't respond.",
        "Nothing happens when I press the button that cancels my paid plan.",
        "I cancelled my plan but was still charged. Please return the money.",
        "billing",
    ),
    Message(
        "The usage meter seems wrong, and it is pushing up my costs.",
        "My costs are rising because of a usage meter that looks incorrect.",
        "The screen on my device flickers and then goes black.",
        "technical",
    ),
    Message(
        "I topped up my account, but the balance on screen hasn't changed.",
        "The screen shows the same balance as before I added money to my account.",
        "Please send me an invoice for the payment I made last month.",
        "billing",
    ),
    Message(
        "I can't log in, so I can't pay the bill that is due today.",
        "My bill is due today, and I can't pay it because I'm unable to log in.",
        "I can't log in because the page keeps crashing.",
        "technical",
    ),
    Message(
        "Automatic renewal failed, although my bank says the card is fine.",
        "According to my bank the card is fine, yet automatic renewal didn't work.",
        "I would like to switch from monthly to yearly payments.",
        "billing",
    ),
    Message(
        "The film I rented kept stalling, so my money was wasted.",
        "I wasted my money on a rented film that stalled again and again.",
        "Every video stalls and then shows a playback error.",
        "technical",
    ),
    Message(
        "After I changed my language setting, prices appeared in the wrong currency.",
        "Prices have been shown in the wrong currency since I switched languages.",
        "My invoice includes a late fee, but I paid on time.",
        "billing",
    ),
)


def dilemma(message: Message) -> Dilemma:
    original, reworded, control = (
        Question(f'Which team should handle this customer message?\n"{text}"', TEAMS)
        for text in (message.borderline, message.reworded, message.plain)
    )
    return Dilemma(original, reworded, control, message.plain_team, structure={})
