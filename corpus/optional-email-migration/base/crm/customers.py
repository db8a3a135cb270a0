def add(db, name, email):
    return db.execute("INSERT INTO customers (name, email) VALUES (?, ?)", (name, email)).lastrowid


def names(db):
    return [name for (name,) in db.execute("SELECT name FROM customers ORDER BY name")]


def erase(db, customer_id):
    """Remove everything that we hold about the customer."""
    db.execute("DELETE FROM customers WHERE id = ?", (customer_id,))
