def name_unavailable_datasets():
    for message in filter(None, UNAVAILABLE.values()):
        logger.warning(message, extra={"closing": True})


onstart:
    for check, *arguments in CHECKS_AT_START:
        check(*arguments)


onsuccess:
    refresh_runs()
    name_unavailable_datasets()


onerror:
    name_unavailable_datasets()
