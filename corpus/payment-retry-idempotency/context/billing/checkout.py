from .errors import Declined, Unavailable


def pay(client, order):
    try:
        order.payment = client.charge(order.customer, order.cents)
    except Declined:
        order.state = "declined"
    except Unavailable:
        order.state = "reconcile"
    else:
        order.state = "paid"
