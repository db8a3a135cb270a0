def search(db, tenant):
    return db.execute(
        "SELECT name, quantity FROM items WHERE tenant = ? ORDER BY name, id", (tenant,)
    ).fetchall()
