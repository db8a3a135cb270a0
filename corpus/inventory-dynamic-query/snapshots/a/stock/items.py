from .filters import conditions, ordering


def search(db, tenant, text="", states=(), sort="name"):
    clauses, values = conditions(text, states)
    where = " AND ".join(["tenant = ?", *clauses])
    sql = f"SELECT name, quantity FROM items WHERE {where} ORDER BY {ordering(sort)}, id"
    return db.execute(sql, [tenant, *values]).fetchall()
