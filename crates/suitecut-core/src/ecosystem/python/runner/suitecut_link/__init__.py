"""What our plugins for pytest and unittest share. PYTEST_DONT_REWRITE"""
