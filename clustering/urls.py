app_name = "clustering"
urlpatterns: list = []
