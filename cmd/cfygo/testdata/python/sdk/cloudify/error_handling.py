def serialize_known_exception(error, _):
    return {'message': str(error)}
