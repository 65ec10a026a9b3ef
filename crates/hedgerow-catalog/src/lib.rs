//! DataHub aspects in, effective facts out.
