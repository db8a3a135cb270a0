def add(db, customer_id, text):
    db.execute("INSERT INTO addresses (customer_id, text) VALUES (?, ?)", (customer_id, text))


def of(db, customer_id):
    rows = db.execute("SELECT text FROM addresses WHERE customer_id = ? ORDER BY id", (customer_id,))
    return [text for (text,) in rows]
